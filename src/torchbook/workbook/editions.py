"""An edition's folder, which appears whole or not at all; and the edition with the solutions."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nbformat import NotebookNode

from .. import lessons
from ..practice.exercise import Exercise
from ..practice.progress import FOLDER
from . import book


@contextmanager
def drafted(out: Path) -> Iterator[Path]:
    """An empty folder to fill. If the block succeeds it becomes `out`, which must be unused."""
    _require_unused(out)
    exists = out.exists()  # it may be the current directory, or a mount point, and so must stay
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=out if exists else out.parent) as name:
        draft = Path(name, "edition").absolute()
        draft.mkdir()
        yield draft
        _require_unused(out, but=Path(name).name)
        if not exists:
            draft.rename(out)
            return
        for entry in list(draft.iterdir()):
            entry.rename(out / entry.name)


def _require_unused(out: Path, but: str = "") -> None:
    if os.path.lexists(out) and not (out.is_dir() and set(os.listdir(out)) <= {but}):
        found = "a folder with files in it" if out.is_dir() else "a file"
        raise book.WorkbookError(
            f"{out}: expected a new or empty folder, found {found}. Name another, or move it away."
        )


def exercise_in(cell: NotebookNode) -> Exercise | None:
    """For a cell of the book's own notebooks."""
    is_exercise = "exercise" in cell.metadata.get("tags", [])
    return lessons.exercise(cell.id.removeprefix("exercise-")) if is_exercise else None


def export_solutions(out: Path) -> None:
    with drafted(out) as draft:
        (draft / FOLDER).mkdir()  # so that its passes go into no other workbook's record
        for path in book.notebooks():
            notebook = book.without_outputs(book.read(path))
            for cell in notebook.cells:
                if exercise := exercise_in(cell):
                    cell.source = exercise.cell(exercise.answers.solution)
            book.write(notebook, draft / path.name)
