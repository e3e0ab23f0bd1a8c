"""What is run to mark a notebook: its cells in order, except those that cannot matter."""

import functools
import re
from dataclasses import dataclass, field

from ...lab.course import Lesson
from ...lab.practice.exercise import Exercise
from .. import book
from . import submission
from .submission import Cell

_ONLY_A_WIDGET = re.compile(r'tb\.predict\("\w+"\)|widgets\.\w+\(\)')


@dataclass(frozen=True)
class Step:
    source: str
    exercises: list[Exercise] = field(default_factory=list)  # to be judged after it
    in_cpp: bool = False  # an answer that its check builds, so the kernel need not run it


def plan(cells: list[Cell], lesson: Lesson, all_cells: bool = False) -> list[Step]:
    shown = [cell for cell in _original(lesson.notebook) if not cell.labels & set(lesson.exercises)]
    # A set-up cell that was deleted or changed is run first as the book has it.
    present = {cell.source for cell in cells}
    steps = [Step(c.source) for c in shown if book.is_set_up(c.source) and c.source not in present]
    for cell in cells:
        exercises = submission.answered_by(cell, lesson, shown)
        if exercises or all_cells or _can_matter(cell):
            steps.append(Step(cell.source, exercises, _is_cpp_answer(cell, exercises)))
    return steps


def is_untouched(cells: list[Cell], lesson: Lesson) -> bool:
    sources = [cell.source for cell in cells if cell.source]
    return sources == [cell.source for cell in _original(lesson.notebook)]


@functools.cache
def _original(notebook: str) -> list[Cell]:
    return submission.code_cells(book.shipped("notebooks") / f"{notebook}.ipynb")


def _can_matter(cell: Cell) -> bool:
    """C++ runs in a process of its own. It leaves only definitions, outputs and files behind."""
    if cell.is_cpp:
        return bool(cell.names) or "scratch" in cell.source
    return not _ONLY_A_WIDGET.fullmatch(cell.source)


def _is_cpp_answer(cell: Cell, exercises: list[Exercise]) -> bool:
    """Even without its `%%cpp` line; but not if it is Python that hands `tb.check` a string."""
    return any(x.language == "cpp" for x in exercises) and (cell.is_cpp or not cell.calls_check)
