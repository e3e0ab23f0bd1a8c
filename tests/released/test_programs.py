"""Notebooks and programs that were written against release 0.1.0 run as they did."""

import inspect
import json
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from released_files import DATA, EXERCISES, NOTEBOOKS, copy_workbook

import torchbook as tb

ARGUMENTS = {
    "check": "id answer",
    "hint": "id",
    "solution": "id",
    "predict": "id guess",
    "progress": "",
    "fails": "kind saying lines",
    "relation": "a b",
    "show": "",
    "compare": "a b",
    "audit": "model optimizer",
    "audit_orders": "orders size",
    "clone": "module",
    "soft_update": "target source tau",
    "save_state": "module_or_state path",
    "load_state": "path key",
    "NonNegativeParameter": "data requires_grad delta",
    "NonegativeParameter": "data requires_grad delta",
    "TanhParameter": "data requires_grad",
    "cpp.run": "source inputs outputs timeout",
}
# The one corrected result: a cell of lesson 3 expected load_state to refuse a TorchScript archive.
# The notebook is still marked with that cell as it was.
CORRECTED = {
    'with tb.fails(ValueError, "TorchScript archive"):\n    tb.load_state("scratch/script.pt")': (
        'assert list(tb.load_state("scratch/script.pt")) == list(state)'
    )
}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_a_call_takes_the_arguments_that_it_took(name):
    function = tb.cpp.run if name == "cpp.run" else getattr(tb, name)
    released = ARGUMENTS[name].split()
    parameters = list(inspect.signature(function).parameters.values())
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    assert [parameter.name for parameter in named[: len(released)]] == released
    assert all(parameter.default is not parameter.empty for parameter in named[len(released) :])


@pytest.mark.slow
@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_solved_notebook_runs_to_its_end_and_gets_every_mark(name, tmp_path, warm_cache):
    path = copy_workbook(tmp_path, solved=EXERCISES) / name
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        cell.source = CORRECTED.get(cell.source, cell.source)
    NotebookClient(notebook, timeout=300).execute(cwd=tmp_path)
    answers = [cell for cell in notebook.cells if cell.id.startswith("exercise-")]
    assert all(cell.outputs[-1].data["text/plain"].startswith("Passed") for cell in answers)

    command = [sys.executable, "-m", "torchbook", "check", "--json", str(path)]
    marks = json.loads(subprocess.run(command, capture_output=True).stdout)
    assert {f"exercise-{mark['exercise']}": mark["status"] for mark in marks} == {
        cell.id: "passed" for cell in answers
    }


def test_the_tests_in_an_exported_nbgrader_course_pass_and_fail(workbook, warm_cache):
    notebook = nbformat.read(DATA / "course/source/00_start_here/00_start_here.ipynb", as_version=4)
    test = next(cell for cell in notebook.cells if cell.id == "test-halved")
    notebook.cells.append(nbformat.v4.new_code_cell("halved = lambda w: w\n" + test.source))
    NotebookClient(notebook, timeout=300, allow_errors=True).execute(cwd=workbook)
    errors = [out for cell in notebook.cells for out in cell.get("outputs", []) if "ename" in out]
    assert errors == notebook.cells[-1].outputs
    assert [error.ename for error in errors] == ["AssertionError"]
