"""`%%steps`: what it runs, and the control in real JupyterLab."""

import re

import browser
import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

import torchbook as tb
from torchbook.lab import stepping

CELL = '%%steps\nx = torch.zeros(2)  # </pre><img src="x">\ny = x[:1]\ny += 1'
PROGRAM = """
import types, torch
net = torch.nn.Linear(2, 1)
run = types.SimpleNamespace(net=net, best=net.state_dict(), batches=iter([]))
def step(run):
    run.net.bias.data += 1"""
AWKWARD = """
import torch
def double(t):
    return t * 2
total = torch.zeros(1)
for k in range(4):
    if k == 1:
        continue
    elif k == 3:
        break
    try:
        total += 1 / k
    except ZeroDivisionError:
        total -= 5
    finally:
        with torch.no_grad():
            total = double(total)
match k:
    case 3:
        parts = [total * n for n in range(2)]
del total
parts[1].item()"""


@pytest.fixture
def shell():
    InteractiveShell.clear_instance()  # another test may have left one
    yield InteractiveShell.instance()
    InteractiveShell.clear_instance()


def test_a_cell_does_what_it_would_do_without_steps(shell, capsys):
    plain = {}
    exec(AWKWARD, plain)
    before = set(shell.user_ns)
    assert stepping.run(AWKWARD, shell) == plain["parts"][1].item() == -19
    assert set(shell.user_ns) - before == set(plain) - {"__builtins__"}
    said = capsys.readouterr().out
    assert "after line 22. Gone: `total`." in said and "_torchbook" not in said


def test_a_step_of_a_program_gives_the_summary_of_watch(shell, capsys):
    shell.run_cell(PROGRAM)
    with tb.watch(run=shell.user_ns["run"]) as report:
        shell.run_cell("step(run)")
    stepping.run("step(run)\nrun.rate = 2\nrun.rate = 3", shell)
    said = capsys.readouterr().out
    assert [finding.subject for finding in report.findings] == ["run.best"]
    assert said.count(str(report)) == 1
    assert "Nothing in the picture has changed. Not looked into: `run.batches`." in said


def test_a_value_that_a_step_changes_slightly_looks_different(shell, capsys):
    stepping.run("import torch\nx = torch.tensor([0.123])\nx += 1e-5", shell)
    assert re.findall(r"\[(0.\d+)\]\n", capsys.readouterr().out) == ["0.123", "0.12301"]


def test_the_control_moves_with_no_kernel_and_is_readable_when_not_trusted(tmp_path):
    cells = [new_code_cell(s) for s in ("import torch\n%load_ext torchbook", CELL, CELL)]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
    with browser.chromium() as chromium, browser.server(tmp_path) as address:
        folder = tmp_path / "workbook"
        nbformat.write(new_notebook(cells=cells, metadata=kernel), folder / "own.ipynb")
        page = chromium.new_page(viewport={"width": 1200, "height": 1600})
        page.goto(address)
        browser.wait_for_kernel(page, "00_start_here.ipynb")
        forms = browser.run_all(page, "own.ipynb").locator("form")
        expect(forms).to_have_count(2)
        browser.command(page, "docmanager:save")
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")

        shown = [forms.nth(at).locator("> div:visible") for at in (0, 1)]
        forms.first.locator("b:visible", has_text="Next").click()
        expect(shown[0]).to_contain_text("Step 2 of 3")
        page.keyboard.press("ArrowRight")
        expect(shown[0]).to_contain_text("Values written", timeout=5000)
        expect(shown[0].locator("svg")).to_be_visible()
        forms.first.locator("b:visible", has_text="Back").click()
        expect(shown[0]).to_contain_text("Step 2 of 3")
        expect(shown[1]).to_contain_text("Step 1 of 3")
        expect(forms.locator("img")).to_have_count(0)

        unsigned = nbformat.read(folder / "own.ipynb", 4)
        del unsigned.cells[2]
        nbformat.write(unsigned, folder / "other.ipynb")
        browser.command(page, "docmanager:open", path="other.ipynb")
        texts = page.locator(".jp-NotebookPanel:visible form pre:visible")
        expect(texts).to_have_count(3)
        expect(texts.last).to_contain_text("block 1 (shared): 2 float32 [1, 0]")
