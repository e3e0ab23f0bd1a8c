"""Strict nbval on every notebook: each recorded output is what the code gives today."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from nbclient import NotebookClient
from nbformat import v4

from torchbook.workbook import book


def nbval(notebook, name, folder):
    book.write(notebook, folder / name)
    sanitize = Path(__file__).with_name("sanitize.cfg")
    options = ["--nbval", "--nbval-current-env", f"--nbval-sanitize-with={sanitize}"]
    command = [sys.executable, "-m", "pytest", *options, "--nbval-cell-timeout=300", name]
    return subprocess.run(
        [*command, "-x", "--color=no"], cwd=folder, capture_output=True, text=True
    )


@pytest.mark.parametrize("path", book.notebooks(), ids=lambda path: path.stem)
def test_the_recorded_outputs_are_true(path, workbook, warm_cache):
    notebook = book.read(path)
    result = nbval(notebook, path.name, workbook)
    assert result.returncode == 0, result.stdout[-6000:]
    cells = sum(cell.cell_type == "code" for cell in notebook.cells)
    assert re.search(rf"= {cells} passed\b", result.stdout)


def test_a_false_output_of_a_cpp_cell_is_caught(workbook, warm_cache):
    false = v4.new_output("stream", text="5")
    cells = [
        v4.new_code_cell("%load_ext torchbook", execution_count=1),
        v4.new_code_cell("%%cpp\nstd::cout << 2 + 2;", execution_count=2, outputs=[false]),
    ]
    result = nbval(v4.new_notebook(cells=cells), "false.ipynb", workbook)
    assert "1 failed, 1 passed" in result.stdout and "Cell outputs differ" in result.stdout


@pytest.mark.parametrize("path", book.notebooks(), ids=lambda path: path.stem)
def test_with_no_compiler_run_all_reaches_the_end(path, workbook, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    notebook = NotebookClient(book.read(path), timeout=300).execute(cwd=workbook)
    in_cpp = [cell for cell in notebook.cells if cell.source.startswith("%%cpp")]
    assert in_cpp and all("apt install g++" in str(cell.outputs) for cell in in_cpp)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
