"""`torchbook export nbgrader`: a course with one assignment for each lesson."""

import re
import shutil
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, v4

from ...lab.practice.exercise import Exercise
from .. import book, preparing
from . import destination

_CONFIG = Path(__file__).with_name("nbgrader_config.py")


def export(out: Path) -> None:
    with destination.replacing(out, "nbgrader") as draft:
        shutil.copyfile(_CONFIG, draft / _CONFIG.name)
        for path in book.lesson_notebooks():
            notebook = book.without_outputs(preparing.for_readers(path))
            notebook.cells = [new for cell in notebook.cells for new in _converted(cell)]
            preparing.keep_course(assignment := draft / "source" / path.stem)
            book.write(notebook, assignment / book.name_of(path))


def _converted(cell: NotebookNode) -> list[NotebookNode]:
    if cell.cell_type == "markdown":  # each lesson is now in a folder of its own
        cell.source = re.sub(r"\]\(([\w-]+)\.ipynb", r"](../\1/\1.ipynb", cell.source)
    exercise = preparing.exercise_in(cell)
    if exercise is None:
        return [cell]
    comment = "//" if exercise.language == "cpp" else "###"
    cell.metadata.torchbook = {"starter": cell.source}  # nbgrader_config.py releases this
    cell.metadata.nbgrader = _metadata(cell.id, solution=True)
    cell.source = exercise.cell(
        f"{comment} BEGIN SOLUTION\n{preparing.solution_of(exercise)}\n{comment} END SOLUTION"
    )
    return [cell, _test(exercise)]


def _test(exercise: Exercise) -> NotebookNode:
    source = (
        f'from torchbook.workbook.examiner import require_pass\n\nrequire_pass("{exercise.id}")'
    )
    id = f"test-{exercise.id}"
    metadata = {"nbgrader": _metadata(id, grade=True, locked=True, points=1)}
    return v4.new_code_cell(source, id=id, metadata=metadata)


def _metadata(id: str, **settings: Any) -> dict[str, Any]:
    kinds = dict.fromkeys(["grade", "solution", "locked", "task"], False)
    return {"schema_version": 3, "grade_id": id, **kinds, **settings}
