"""What users stored with release 0.1.0 opens whole. `data/` was written by commit 799b97a."""

import json
import shutil

from released_files import DATA, copy_workbook

import torchbook as tb
from torchbook.workbook import cli


def test_progress_is_shown_and_added_to(workbook):
    copy_workbook(workbook)
    file = workbook / ".torchbook/progress.json"
    before = json.loads(file.read_text())
    start = next(row for row in repr(tb.progress()).splitlines() if "00_start_here" in row)
    assert start.count("1 of 1") == 2 and "0 right" in start
    assert tb.check("snapshot", lambda tensor: tensor.detach().clone()).passed
    after = json.loads(file.read_text())
    assert [entry["status"] for entry in after["exercises"].values()] == ["passed", "passed"]
    assert after["predictions"] == before["predictions"]


def test_an_update_replaces_untouched_notebooks_and_keeps_answers(tmp_path):
    old, new = copy_workbook(tmp_path / "old", solved=["halved"]), tmp_path / "new"
    assert cli.main(["init", str(old)]) == cli.main(["init", str(new)]) == 0
    assert "return weights / 2" in (old / "00_start_here.ipynb").read_text()
    untouched = "01_copies_and_references.ipynb"
    cells = [json.loads((folder / untouched).read_bytes())["cells"] for folder in (old, new)]
    assert cells[0] == cells[1]


def test_an_export_replaces_an_earlier_one_unless_that_was_edited(tmp_path):
    untouched, edited = (shutil.copytree(DATA / "course", tmp_path / n) for n in ("one", "other"))
    (edited / "nbgrader_config.py").write_text("# the teacher's own\n")
    assert cli.main(["export", "nbgrader", str(untouched)]) == 0
    assert (untouched / "source/06_capstone/06_capstone.ipynb").exists()
    assert cli.main(["export", "nbgrader", str(edited)]) == 2
    assert (edited / "nbgrader_config.py").read_text() == "# the teacher's own\n"
