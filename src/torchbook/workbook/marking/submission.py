"""A learner's notebook: which lesson it is, and which of its cells answer what."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path

import nbformat

from ...lab import cell_text, course
from ...lab.course import Lesson
from ...lab.magic import magic_first


@dataclass(frozen=True)
class Cell:
    source: str
    labels: frozenset[str]  # the exercises that its id, its nbgrader id or its check names

    @functools.cached_property
    def names(self) -> set[str]:
        return cell_text.defined_by(self.source)


@dataclass(frozen=True, eq=False)
class Submission:
    path: Path
    lesson: Lesson | None
    cells: list[Cell]
    trouble: str = ""  # why it cannot be read

    @classmethod
    def read(cls, path: Path) -> "Submission":
        try:
            cells = code_cells(path)
        except Exception as error:  # nbformat raises many kinds
            return cls(path, _lesson_of(path, []), [], f"{type(error).__name__}: {error}")
        return cls(path, _lesson_of(path, cells), cells)

    @property
    def is_untouched(self) -> bool:
        sources = [cell.source for cell in self.cells if cell.source]
        return self.lesson is not None and sources == [c.source for c in original(self.lesson.path)]


def code_cells(path: Path) -> list[Cell]:
    """Nothing is validated: a notebook that JupyterLab would complain of can still be marked."""
    if path.is_dir():
        os.listdir(path)  # raises the reason
    if path.exists() and not path.is_file():
        raise OSError("it is not an ordinary file")
    notebook = nbformat.convert(nbformat.reader.reads(path.read_text("utf-8-sig")), 4)
    cells = []
    for cell in notebook.cells:
        source, nbgrader = cell.get("source", ""), cell.get("metadata", {}).get("nbgrader", {})
        is_test = nbgrader.get("grade") and not nbgrader.get("solution")
        if cell.get("cell_type") == "code" and not is_test:
            source = "".join(magic_first(source.splitlines(keepends=True)))  # as a kernel does
            ids = [str(cell.get("id")), str(nbgrader.get("grade_id"))]
            labels = [id.removeprefix("exercise-") for id in ids if id.startswith("exercise-")]
            cells.append(Cell(source.strip("\n"), frozenset(labels + cell_text.checked_in(source))))
    return cells


original = functools.cache(code_cells)  # for the course's own notebooks


def _lesson_of(path: Path, cells: list[Cell]) -> Lesson | None:
    """The lesson of which it has most exercises. The file's name only settles a tie."""
    labels = {label for cell in cells for label in cell.labels}

    def evidence(lesson: Lesson) -> tuple[int, bool]:
        return len(labels & set(lesson.exercises)), lesson.notebook in path.stem

    best = max(course.all_lessons(), key=evidence)
    return best if any(evidence(best)) and best.exercises else None
