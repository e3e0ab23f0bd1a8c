"""`torchbook export solutions`: the book with every exercise solved."""

from pathlib import Path

from nbformat import NotebookNode

from .. import lessons
from ..practice.exercise import Exercise
from ..practice.progress import FOLDER
from ..workbook import book
from . import destination


def exercise_in(cell: NotebookNode) -> Exercise | None:
    """For a cell of the book's own notebooks."""
    is_exercise = "exercise" in cell.metadata.get("tags", [])
    return lessons.exercise(cell.id.removeprefix("exercise-")) if is_exercise else None


def export(out: Path) -> None:
    with destination.replacing(out, "solutions") as draft:
        (draft / FOLDER).mkdir()  # so that its passes go into no other workbook's record
        for path in book.notebooks():
            notebook = book.without_outputs(book.read(path))
            for cell in notebook.cells:
                if exercise := exercise_in(cell):
                    cell.source = exercise.cell(exercise.solution)
            book.write(notebook, draft / path.name)
