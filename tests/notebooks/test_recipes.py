"""Each recipe gives its recorded output alone: in an empty folder, a new process and a new shell.

The processes are forked from one that has imported only torch and IPython, since those imports
are most of the cost of a kernel.
"""

import itertools
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output


def recipes():
    """By its heading's id: the set-up cell, and the recipe's code cells."""
    from torchbook.workbook import book  # here, so that a recipe's process does not import it

    _, set_up, *cells = book.read(book.shipped("notebooks") / "recipes.ipynb").cells
    starts = [i for i, cell in enumerate(cells) if cell.source.startswith("## ")]
    for start, stop in itertools.pairwise([*starts, len(cells)]):
        code = [cell for cell in cells[start:stop] if cell.cell_type == "code"]
        yield pytest.param([set_up, *code], id=cells[start].id)


def pytest_generate_tests(metafunc):
    metafunc.parametrize("cells", list(recipes()))


def run(sources, folder, environment):
    """For each cell, what it printed and the text of what it displayed."""
    os.chdir(folder)
    os.environ.update(environment)
    shell, results = InteractiveShell.instance(), []
    shell.user_ns["__spec__"] = None  # which a loader's workers need
    for source in sources:
        with capture_output() as captured:
            shell.run_cell(source)
        shown = [output.data["text/plain"] for output in captured.outputs]
        results.append((captured.stdout + captured.stderr, shown))
    return results


def recorded(cell):
    printed = "".join(output.get("text", "") for output in cell.outputs)
    return printed, [output.data["text/plain"] for output in cell.outputs if "data" in output]


def test_a_recipe_stands_alone(cells, tmp_path, tmp_path_factory, warm_cache):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch", "torch._dynamo", "IPython", "pytest"])
    environment = {"IPYTHONDIR": str(tmp_path_factory.getbasetemp() / "ipython")}
    with ProcessPoolExecutor(1, context) as process:
        results = process.submit(run, [cell.source for cell in cells], tmp_path, environment)
    assert results.result() == [recorded(cell) for cell in cells]
