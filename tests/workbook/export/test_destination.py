from pathlib import Path

import pytest

from torchbook.workbook.book import WorkbookError
from torchbook.workbook.export.destination import replacing


def export(out, edition="site", **files):
    with replacing(out, edition) as draft:
        (draft / "pages").mkdir()
        for name, text in files.items():
            (draft / "pages" / name).write_text(text)


def contents(folder):
    return {path: path.is_file() and path.read_text() for path in folder.rglob("*")}


def test_a_new_edition_replaces_all_of_the_old(tmp_path):
    out = tmp_path / "new" / "out"
    export(out, a="1", b="1")
    export(out, a="2")
    assert contents(out / "pages") == {out / "pages" / "a": "2"}
    assert len(list(out.iterdir())) == 2


def test_the_current_directory_and_a_link_stay_what_they_are(tmp_path, monkeypatch):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    monkeypatch.chdir(tmp_path / "real")
    export(Path("."), a="1")
    export(tmp_path / "link", a="2")
    assert Path("pages/a").read_text() == "2" and (tmp_path / "link").is_symlink()


@pytest.mark.parametrize("theirs", ["notes.txt", "pages/notes.txt", "pages/a"])
def test_added_or_edited_files_are_kept(tmp_path, theirs):
    export(tmp_path, a="1")
    (tmp_path / theirs).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(WorkbookError, match=theirs):
        export(tmp_path, a="2")
    assert contents(tmp_path) == before


def test_another_edition_or_a_file_is_refused(tmp_path):
    export(tmp_path, "slides", a="1")
    with pytest.raises(WorkbookError, match="export site` did not write"):
        export(tmp_path, "site")
    with pytest.raises(WorkbookError, match="expected a folder"):
        export(tmp_path / "pages" / "a")


@pytest.mark.parametrize("out", [".", "pages/new/deeper"])
def test_an_interrupted_export_changes_nothing(tmp_path, out):
    export(tmp_path, a="1")
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / out, "site") as draft:
        (draft / "half").touch()
        raise KeyboardInterrupt
    assert contents(tmp_path) == before


@pytest.mark.parametrize("failing", range(4))
def test_a_move_that_fails_is_undone(tmp_path, monkeypatch, failing):
    export(tmp_path, a="1")
    before, calls, rename = contents(tmp_path), iter(range(99)), Path.rename

    def unreliable(source, target):
        if next(calls) == failing:
            raise OSError("no space")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", unreliable)
    with pytest.raises(OSError, match="no space"):
        export(tmp_path, a="2")
    assert contents(tmp_path) == before
