"""What is run to mark a notebook, and what is judged after each cell."""

from collections.abc import Collection
from dataclasses import dataclass, field

from ...lab import cell_text
from ...lab.course import Lesson
from ...lab.practice.exercise import Exercise
from .submission import Cell, original


@dataclass(frozen=True)
class Step:
    source: str
    exercises: list[Exercise] = field(default_factory=list)  # to be judged after it
    in_cpp: bool = False  # an answer that its check builds, so the kernel need not run it
    can_wait: bool = False  # the lesson's own demonstration: it is run if an answer lacks something


def plan(
    cells: list[Cell], lesson: Lesson, marked: Collection[str], all_cells: bool = False
) -> list[Step]:
    shown = [cell for cell in original(lesson.path) if not cell.labels & set(lesson.exercises)]
    unchanged, taken = {cell.source for cell in shown}, {n for cell in shown for n in cell.names}
    # A set-up cell that was deleted or changed is run first as the course has it.
    present = {cell.source for cell in cells}
    steps = [Step(c.source) for c in shown if cell_text.is_set_up(c.source)]
    steps = [step for step in steps if step.source not in present]
    for cell in cells:
        if cell.source in unchanged:
            can_wait = not (all_cells or cell_text.is_set_up(cell.source))
            steps.append(Step(cell.source, can_wait=can_wait))
            continue
        exercises = [x for x in lesson.exercises.values() if _answers(cell, x, taken)]
        # C++ even without its `%%cpp` line; but not Python that hands `tb.check` a string.
        in_cpp = any(x.language == "cpp" for x in exercises) and (
            cell_text.is_cpp(cell.source) or not cell_text.checked_in(cell.source)
        )
        steps.append(Step(cell.source, [x for x in exercises if x.id in marked], in_cpp))
    return steps


def _answers(cell: Cell, exercise: Exercise, taken: set[str]) -> bool:
    """`taken` has the names that the lesson's demonstrations define, which answer nothing."""
    in_python = exercise.language == "py" and not cell_text.is_cpp(cell.source)
    return exercise.id in cell.labels or (in_python and exercise.name in cell.names - taken)
