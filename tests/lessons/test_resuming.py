"""What lesson 8 says of its widget, and of its last program once the exercise is solved."""

from nbclient import NotebookClient
from nbformat import v4

from torchbook.lab import course
from torchbook.lessons.resuming import widgets
from torchbook.workbook import book


def test_each_omission_changes_the_run_and_only_that_of_the_weights_makes_it_jump():
    row, view = widgets.five_things().widget.children
    for box in row.children:
        box.value = False
        assert "leaves the reference" in view.value
        assert ("jumps" in view.value) == (box.description == "weights")
        box.value = True
        assert "equals the reference at every step" in view.value


def test_with_the_solution_every_bit_agrees(workbook, warm_cache):
    cells = {
        c.id: c for c in book.read(book.shipped("notebooks") / "08_resuming_a_run.ipynb").cells
    }
    exercise = course.exercise("adamw_step")
    solved = v4.new_code_cell(exercise.cell(exercise.solution))
    part = v4.new_notebook(cells=[cells["setup-4"], solved, cells["every-bit"]])
    NotebookClient(part, timeout=300).execute(cwd=workbook)
    assert "".join(o.text for o in part.cells[-1].outputs) == "every bit agrees with Python"
