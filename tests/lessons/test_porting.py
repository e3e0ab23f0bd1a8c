"""Lesson 7's slow parts, which the reader has to switch on, and what it says of its widget."""

import re

import pytest
from nbclient import NotebookClient
from nbformat import v4

from torchbook import lessons
from torchbook.lessons.porting import widgets
from torchbook.workbook import book

NOTEBOOK = "07_porting_a_model"
MISTAKES = """
reference = tb.activations(original, prompt)
torch.testing.assert_close(ported["output"], original(prompt).logits, rtol=0, atol=1e-3)
by_shape = example.adapted(original.state_dict(), square_too=False)
for state, settings in [("weights", "1e-5, \\"tanh\\", true"), ("weights", "1e-6"),
                        ("by_shape", "1e-5"), ("weights", "1e-5, \\"none\\"")]:
    get_ipython().run_cell_magic("cpp", f"--use distilgpt2 -i {state} -i prompt -o wrong",
                                 f"auto wrong = distilgpt2({state}, prompt, {settings});")
    finding = tb.compare_activations(reference, wrong).findings[0]
    print(finding.subject, finding.message.partition(" differs")[0])
"""


def cells_of(notebook):
    cells = book.read(book.shipped("notebooks") / f"{notebook}.ipynb").cells
    return {cell.id: cell.source for cell in cells}


def run(sources, folder):
    """The text that each cell shows."""
    notebook = v4.new_notebook(cells=[v4.new_code_cell(source) for source in sources])
    NotebookClient(notebook, timeout=900, kernel_name="python3").execute(cwd=folder)
    texts = [
        [out.get("text") or out.data["text/plain"] for out in c.outputs] for c in notebook.cells
    ]
    return ["".join(text) for text in texts]


@pytest.mark.slow
def test_the_published_distilgpt2_is_ported_and_each_mistake_located(workbook, warm_cache):
    cells = cells_of(NOTEBOOK)
    set_up = "import torch\n" + cells["setup-5"].replace("DOWNLOAD = False", "DOWNLOAD = True")
    *_, right, wrong = run(
        [set_up, cells["define-distilgpt2"], cells["run-distilgpt2"], MISTAKES], workbook
    )
    assert "ok: 40 layer calls and the output agree" in right
    assert wrong.splitlines() == [
        "h.0.ln_1 its input",
        "h.0.ln_1 its output",
        "h.0.attn.c_proj its output",
        "h.0.mlp.c_proj its input",
    ]


@pytest.mark.slow
def test_a_compiled_package_runs_in_a_cell(workbook, warm_cache):
    cells = cells_of(NOTEBOOK)
    set_up = cells["setup-6"].replace("COMPILE = False", "COMPILE = True")
    shown = run([set_up, cells["export"], cells["define-package"], cells["run-package"]], workbook)
    assert "the same logits: True" in shown[-1]


@pytest.mark.parametrize(
    ("notebook", "cell", "file"),
    [
        (NOTEBOOK, "gpt-in-python", "porting/gpt.py"),
        (NOTEBOOK, "gpt-in-cpp", "porting/gpt.cpp"),
        ("08_resuming_a_run", "run-in-python", "resuming/job.py"),
        ("08_resuming_a_run", "job-in-cpp", "resuming/job.cpp"),
    ],
)
def test_the_code_that_later_parts_import_is_the_notebooks(notebook, cell, file):
    source = re.sub(r"\A%%cpp.*\n", "", cells_of(notebook)[cell])
    with open(f"{lessons.__path__[0]}/{file}", encoding="utf-8") as stream:
        assert stream.read().endswith(source + "\n")


@pytest.mark.parametrize("block", [0, 1])
def test_the_widget_locates_each_mistake_and_bfloat16_hides_the_small_ones(block):
    layers = [None, "mlp.c_proj", "ln_1", "attn.c_proj", "mlp.c_proj"]
    for mistake, layer in zip(widgets.MISTAKES, layers, strict=True):
        found = f"part at `transformer.h.{block}.{layer}`" if layer else "ok:"
        assert found in widgets._compared(mistake, block, "float32").text, mistake
        is_small = mistake in ("another eps", "the other GELU")
        assert ("ok:" if is_small else found) in widgets._compared(mistake, block, "bfloat16").text
