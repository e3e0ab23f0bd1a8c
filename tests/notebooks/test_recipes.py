"""Each recipe gives its recorded output alone: in an empty folder, a new process and a new shell.

The processes are forked from one that has imported only torch and IPython, since those imports
are most of the cost of a kernel.
"""

import itertools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import new_shell
import pytest

from torchbook.workbook import book


def recipes():
    """For each heading: the set-up cell, and the code cells under it."""
    _, set_up, *cells = book.read(book.shipped("notebooks") / "recipes.ipynb").cells
    starts = [i for i, cell in enumerate(cells) if cell.source.startswith("## ")]
    for start, stop in itertools.pairwise([*starts, len(cells)]):
        code = [cell for cell in cells[start:stop] if cell.cell_type == "code"]
        yield pytest.param([set_up, *code], id=cells[start].id)


def recorded(cell):
    printed = "".join(output.get("text", "") for output in cell.outputs)
    return printed, [output.data["text/plain"] for output in cell.outputs if "data" in output]


@pytest.mark.parametrize("cells", list(recipes()))
def test_a_recipe_stands_alone(cells, tmp_path, tmp_path_factory, warm_cache):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch", "torch._dynamo", "IPython", "pytest"])
    sources, profile = [cell.source for cell in cells], tmp_path_factory.mktemp("ipython")
    with ProcessPoolExecutor(1, context) as process:
        results = process.submit(new_shell.run, sources, tmp_path, profile).result()
    assert results == [recorded(cell) for cell in cells]
