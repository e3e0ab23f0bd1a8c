"""A cell that lacks something names the cell to run, in a real IPython shell."""

import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from nbformat import v4

from torchbook.lab import course
from torchbook.lab.cpp import cells
from torchbook.workbook import book

SET_UP = "# Set-up for part {}\nimport torch\nimport torchbook as tb\n%load_ext torchbook\n{}"
CELLS = {
    "setup-1": SET_UP.format(1, "early = 1"),
    "first": "total = torch.ones(early)",
    "setup-2": SET_UP.format(2, "TWO = 2"),
    "make": "x = torch.ones(2)\nopen('scratch/x.txt', 'w').close()",
    "define": "%%cpp --define twice\nint twice(int n) { return 2 * n; }",
    "give": "%%cpp -i x -o y\nauto y = x;",
    "use": "%%cpp --use twice\ntwice(1);",
    "shared": "%%cpp --use kept_by_a_call\nnet();",
    "take": "y + 1",
    "read": "open('scratch/x.txt')",
    "exercise-halved": 'tb.check("halved", lambda weights: weights / TWO)',
}


@pytest.fixture
def run(workbook, monkeypatch, capsys):
    """Runs a cell of the lesson above, or other code under its id, and returns what was shown."""
    notebook = v4.new_notebook(cells=[v4.new_code_cell(text, id=id) for id, text in CELLS.items()])
    book.write(notebook, workbook / "lesson.ipynb")
    (workbook / "course.toml").write_text('lessons = ["00_start_here", "lesson"]')
    course.use(workbook)
    monkeypatch.setattr(cells, "_definitions", {})
    monkeypatch.setenv("JPY_SESSION_NAME", str(workbook / "lesson.ipynb"))
    monkeypatch.setenv("IPYTHONDIR", str(workbook / "ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it
    shell = InteractiveShell.instance(colors="nocolor")
    shell.run_line_magic("load_ext", "torchbook")

    def run(id, source=None):
        shell.run_cell(source or CELLS[id], cell_id=id)
        return "".join(capsys.readouterr())

    yield run
    InteractiveShell.clear_instance()


@pytest.mark.parametrize(
    ("id", "named"),
    [
        ("first", '"Set-up for part 1"'),
        ("make", '"Set-up for part 2"'),
        ("exercise-halved", '"Set-up for part 2"'),
        ("give", "`x = torch.ones(2)`"),
        ("use", "`%%cpp --define twice`"),
        ("shared", '"Set-up for part 2"'),
        ("take", "`%%cpp -i x -o y`"),
        ("read", "`x = torch.ones(2)`"),
    ],
)
def test_one_line_names_the_cell_to_run(run, id, named):
    (line,) = run(id).strip().splitlines()
    assert named in line


def test_a_verdict_names_the_set_up_and_a_set_up_is_silent_each_time(run):
    assert run("setup-1") == ""
    verdict = run("exercise-halved")
    assert "Could not be checked" in verdict and '"Set-up for part 2"' in verdict
    assert "NameError" not in verdict
    assert run("setup-2") == run("setup-2") == ""
    assert "Passed" in run("exercise-halved")


def test_a_learners_own_cell_is_sent_to_a_set_up_and_a_slip_keeps_its_traceback(run):
    assert '"Set-up for part 1"' in run("mine", "torch.ones(1)")
    assert '"Set-up for part 2"' in run("mine", "TWO")
    for id, source in [("mine", "troch"), ("exercise-halved", "x"), ("take", "total")]:
        assert "Traceback" in run(id, source)
    assert "Set-up" not in run("shared", "%%cpp --use kept\nnet();")


def test_another_notebook_is_left_alone(run, monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", "Untitled.ipynb")
    assert "Traceback" in run("mine", "torch.ones(1)")
