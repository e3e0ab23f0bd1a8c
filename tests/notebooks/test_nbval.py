"""Strict nbval on every notebook: each recorded output is what the code gives, in any order."""

import io
import itertools
import os
import re
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

import pytest
from nbclient import NotebookClient
from nbformat import from_dict, v4

from torchbook.workbook import book


def nbval(notebook, name, folder):
    """Its status and report. A new pytest process would cost as much as most parts do."""
    book.write(notebook, folder / name)
    sanitize = Path(__file__).with_name("sanitize.cfg")
    options = ["--nbval", "--nbval-current-env", f"--nbval-sanitize-with={sanitize}"]
    options += ["--nbval-cell-timeout=300", "-x", "--color=no", "--capture=no"]
    with redirect_stdout(io.StringIO()) as report, mock.patch.dict(os.environ, PYTEST_ADDOPTS=""):
        return pytest.main([*options, str(folder / name)]), report.getvalue()


def assert_true(cells, folder):
    """Run these cells in this order, in a new kernel, and compare each with its recorded output."""
    cells = [from_dict({**cell, "id": f"cell-{place}"}) for place, cell in enumerate(cells)]
    status, report = nbval(v4.new_notebook(cells=cells), "lesson.ipynb", folder)
    assert status == 0, report[-6000:]
    assert re.search(rf"= {len(cells)} passed\b", report)


def code_cells(path):
    return [cell for cell in book.read(path).cells if cell.cell_type == "code"]


FORGET = """__import__("shutil").rmtree("scratch", ignore_errors=True)
__import__("torchbook.lab.cpp.cells").lab.cpp.cells._definitions.clear()
%reset -f
__spec__ = None  # which a loader's workers need"""


def parts(cells):
    """Each set-up cell, with the cells after it. A lesson's opening counts only if it is all."""
    starts = [i for i, cell in enumerate(cells) if "setup" in cell.metadata.get("tags", [])]
    for start, stop in itertools.pairwise([*starts, len(cells)]):
        if cells[start].id != "setup-0" or len(starts) == 1:
            yield cells[start:stop]


@pytest.mark.parametrize("path", book.notebooks(), ids=lambda path: path.stem)
def test_the_recorded_outputs_are_true_from_the_top_and_in_each_part_alone(
    path, workbook, warm_cache
):
    """A part runs with no names, definitions or files from another, and then again from its end."""
    cells = code_cells(path)
    for part in reversed(list(parts(cells)) if path in book.lesson_notebooks() else []):
        cells += [v4.new_code_cell(FORGET), *part, *reversed(part[1:])]
    assert_true(cells, workbook)


def test_a_false_output_of_a_cpp_cell_is_caught(workbook, warm_cache):
    false = v4.new_output("stream", text="5")
    cells = [
        v4.new_code_cell("%load_ext torchbook", execution_count=1),
        v4.new_code_cell("%%cpp\nstd::cout << 2 + 2;", execution_count=2, outputs=[false]),
    ]
    _, report = nbval(v4.new_notebook(cells=cells), "false.ipynb", workbook)
    assert "1 failed, 1 passed" in report and "Cell outputs differ" in report


@pytest.mark.slow
@pytest.mark.parametrize("path", book.notebooks(), ids=lambda path: path.stem)
def test_with_no_compiler_run_all_reaches_the_end(path, workbook, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    notebook = NotebookClient(book.read(path), timeout=300).execute(cwd=workbook)
    in_cpp = [cell for cell in notebook.cells if cell.source.startswith("%%cpp")]
    assert in_cpp and all("apt install g++" in str(cell.outputs) for cell in in_cpp)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
