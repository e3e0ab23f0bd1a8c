"""The instructor's two editions. That the solutions pass is in test_marking.py."""

import pytest
from handed_in import contents

from torchbook.workbook import book, cli

each_edition = pytest.mark.parametrize("edition", ["solutions", "nbgrader"])


def test_only_the_exercises_differ_from_the_book(tmp_path):
    assert cli.main(["export", "solutions", str(tmp_path)]) == 0
    for path in book.notebooks():
        pairs = zip(book.read(path).cells, book.read(tmp_path / path.name).cells, strict=True)
        for cell, solved in pairs:
            assert (cell.source != solved.source) == ("exercise" in cell.metadata.get("tags", []))
            assert not solved.get("outputs")


@each_edition
def test_an_edited_edition_is_not_overwritten(edition, tmp_path, capsys):
    assert cli.main(["export", edition, str(tmp_path)]) == 0
    (edited := next(tmp_path.rglob("*.ipynb"))).write_text("mine")
    before = contents(tmp_path)
    assert cli.main(["export", edition, str(tmp_path)]) == 2
    assert contents(tmp_path) == before and edited.name in capsys.readouterr().err


@each_edition
def test_a_failure_leaves_no_half_of_an_edition(edition, tmp_path, monkeypatch):
    def write(notebook, path):
        if any(tmp_path.rglob("*.ipynb")):
            raise OSError("the disk is full")
        path.touch()

    monkeypatch.setattr(book, "write", write)
    assert cli.main(["export", edition, str(tmp_path / "out")]) == 2
    assert contents(tmp_path) == {}
