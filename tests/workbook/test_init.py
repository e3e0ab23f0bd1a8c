import shutil

import pytest
from nbformat import v4

from torchbook import cli
from torchbook.workbook import book
from torchbook.workbook.init import init


@pytest.fixture
def editions(tmp_path, monkeypatch):
    """Two of the book's notebooks, in a place where a test can bring out a new edition."""
    sources = [tmp_path / path.name for path in book.notebooks()[:2]]
    for path, source in zip(book.notebooks(), sources, strict=False):
        shutil.copy(path, source)
    monkeypatch.setattr(book, "notebooks", lambda: sources)
    return sources


def add_cell(path, text):
    notebook = book.read(path)
    notebook.cells.append(v4.new_code_cell(text))
    book.write(notebook, path)


def test_init_writes_every_notebook_without_outputs(tmp_path):
    folder = tmp_path / "cahier d'été" / "nested"
    assert cli.main(["init", str(folder)]) == 0
    for source in book.notebooks():
        cells = book.read(folder / source.name).cells
        assert [cell.source for cell in cells] == [c.source for c in book.read(source).cells]
        assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


def test_an_update_replaces_only_what_was_not_edited(tmp_path, editions):
    folder = tmp_path / "mine"
    init(folder)
    edited, run = (folder / source.name for source in editions)
    add_cell(edited, "my work")
    add_cell(run, "")
    mine = edited.read_bytes()
    assert list(init(folder).values()) == ["kept, with your edits", "up to date"]
    for source in editions:
        add_cell(source, "a new edition")
    done = init(folder)
    assert edited.read_bytes() == mine and "newer edition" in done[edited.name]
    assert book.read(run).cells[-1].source == "a new edition"


def test_a_damaged_notebook_or_record_loses_nothing(tmp_path, editions):
    folder = tmp_path / "mine"
    init(folder)
    edited, damaged = (folder / source.name for source in editions)
    add_cell(edited, "my work")
    damaged.write_text("{half a file")
    (folder / ".torchbook" / "editions.json").write_text("nonsense")
    init(folder)
    assert "my work" in edited.read_text() and damaged.read_text() == "{half a file"


def test_a_file_in_the_way_is_an_error_without_a_traceback(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert cli.main(["init", str(tmp_path / "file")]) == 2
    assert "Not a directory" in capsys.readouterr().err
