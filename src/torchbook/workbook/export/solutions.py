"""`torchbook export solutions`: the book with every exercise solved."""

from pathlib import Path

from ...lab.course import exercise_in
from ...lab.practice.progress import FOLDER
from .. import book
from . import destination


def export(out: Path) -> None:
    with destination.replacing(out, "solutions") as draft:
        (draft / FOLDER).mkdir()  # so that its passes go into no other workbook's record
        for path in book.notebooks():
            notebook = book.without_outputs(book.read(path))
            for cell in notebook.cells:
                if exercise := exercise_in(cell):
                    cell.source = exercise.cell(exercise.solution)
            book.write(notebook, draft / path.name)
