"""What users stored opens whole. Commit c0ad27d wrote `stamped_workbook`, and 799b97a the rest."""

import json
import shutil

import pytest
from nbclient import NotebookClient
from nbformat import v4
from released_files import DATA

import torchbook as tb
from torchbook.workbook import book, cli, editions

START = "00_start_here.ipynb"


def copy_workbook(name, folder):
    shutil.copytree(DATA / "workbook/dot-torchbook", folder / ".torchbook", dirs_exist_ok=True)
    return shutil.copyfile(DATA / name / START, folder / START)


def cells(path):
    return [(cell.id, cell.source) for cell in book.read(path).cells]


def test_progress_is_shown_and_added_to(workbook):
    copy_workbook("workbook", workbook)
    file = workbook / ".torchbook/progress.json"
    before = json.loads(file.read_text())
    start = next(row for row in repr(tb.progress()).splitlines() if "00_start_here" in row)
    assert start.count("1 of 1") == 2 and "0 right" in start
    assert tb.check("snapshot", lambda tensor: tensor.detach().clone()).passed
    after = json.loads(file.read_text())
    assert [entry["status"] for entry in after["exercises"].values()] == ["passed", "passed"]
    assert after["predictions"] == before["predictions"]


@pytest.mark.parametrize("name", ["workbook", "stamped_workbook"])
@pytest.mark.parametrize("answer", [None, "halved = lambda weights: weights / 2"])
def test_an_update_brings_the_new_edition_with_the_answer_in_place(tmp_path, name, answer):
    notebook = book.read(path := copy_workbook(name, tmp_path))
    expected = dict(cells(book.shipped("notebooks") / START))
    if answer:
        next(cell for cell in notebook.cells if cell.id == "exercise-halved").source = answer
        book.write(notebook, path)
        expected["exercise-halved"] = answer
    assert cli.main(["init", str(tmp_path)]) == 0
    assert cells(path) == list(expected.items())


def test_the_book_knows_the_cells_of_its_first_edition():
    notebook = book.read(DATA / "workbook" / START)
    assert editions.handed_out(notebook, START)["cells"] == editions.stamp(notebook)["cells"]


def test_an_export_replaces_an_earlier_one_unless_that_was_edited(tmp_path):
    untouched, edited = (shutil.copytree(DATA / "course", tmp_path / n) for n in ("one", "other"))
    (edited / "nbgrader_config.py").write_text("# the teacher's own\n")
    assert cli.main(["export", "nbgrader", str(untouched)]) == 0
    assert (untouched / "source/06_capstone/06_capstone.ipynb").exists()
    assert cli.main(["export", "nbgrader", str(edited)]) == 2
    assert (edited / "nbgrader_config.py").read_text() == "# the teacher's own\n"


def test_the_tests_in_an_exported_nbgrader_course_pass_and_fail(workbook):
    stored = book.read(DATA / "course/source/00_start_here" / START).cells
    solved, test = (c.source for c in stored if c.id in ("exercise-halved", "test-halved"))
    sources = ["import torch, torchbook as tb", f"halved = lambda w: w\n{test}", solved, test]
    notebook = v4.new_notebook(cells=list(map(v4.new_code_cell, sources)))
    NotebookClient(notebook, timeout=300, allow_errors=True).execute(cwd=workbook)
    errors = [[out.ename for out in cell.outputs if "ename" in out] for cell in notebook.cells]
    assert errors == [[], ["AssertionError"], [], []]
