"""`torchbook export solutions`: a workbook with every exercise solved."""

from pathlib import Path

from .. import book, preparing
from . import destination


def export(out: Path) -> None:
    with destination.replacing(out, "solutions") as draft:
        preparing.keep_course(draft)
        for path in book.notebooks():
            notebook = book.without_outputs(preparing.for_readers(path))
            for cell in notebook.cells:
                if exercise := preparing.exercise_in(cell):
                    cell.source = exercise.cell(preparing.solution_of(exercise))
            book.write(notebook, draft / book.name_of(path))
