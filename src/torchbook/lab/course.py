"""One folder for each lesson, found by looking. Lessons never import each other.

A lesson's `__init__` names its `NOTEBOOK`. Its folders `exercises` and `predictions` hold one
file for each, named for its place in the lesson and its id.
"""

import difflib
import functools
import importlib
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from .. import lessons as folder
from .practice.exercise import Exercise
from .practice.prediction import Prediction
from .slips import brief

Item = TypeVar("Item")


@dataclass(frozen=True)
class Lesson:
    notebook: str  # its file name, without the suffix
    exercises: Mapping[str, Exercise]
    predictions: Mapping[str, Prediction]


@functools.cache
def all_lessons() -> list[Lesson]:
    lessons = [_read(found.name) for found in pkgutil.iter_modules(folder.__path__)]
    return sorted(lessons, key=lambda lesson: lesson.notebook)


def exercise(id: str) -> Exercise:
    known = {id: found for lesson in all_lessons() for id, found in lesson.exercises.items()}
    return _look_up("exercise", id, known)


def exercise_in(cell: Any) -> Exercise | None:
    """For a cell of the book's own notebooks."""
    is_exercise = "exercise" in cell.metadata.get("tags", [])
    return exercise(cell.id.removeprefix("exercise-")) if is_exercise else None


def prediction(id: str) -> Prediction:
    known = {id: found for lesson in all_lessons() for id, found in lesson.predictions.items()}
    return _look_up("prediction", id, known)


def _read(name: str) -> Lesson:
    def files(kind: str) -> list[Path]:
        here = Path(folder.__path__[0], name, kind)
        found = [*here.glob("[0-9]*.py"), *here.glob("[0-9]*.cpp")]
        return sorted(found, key=lambda file: int(file.name.partition("_")[0]))

    exercises = [
        Exercise.read(file, f"{folder.__name__}.{name}.exercises") for file in files("exercises")
    ]
    predictions = map(Prediction.read, files("predictions"))
    return Lesson(
        importlib.import_module(f"{folder.__name__}.{name}").NOTEBOOK,
        {found.id: found for found in exercises},
        {found.id: found for found in predictions},
    )


def _look_up(kind: str, id: str, known: Mapping[str, Item]) -> Item:
    if not isinstance(id, str):
        raise TypeError(f"expected the id of the {kind}, in quotes, found {type(id).__name__}")
    if id not in known:
        close = difflib.get_close_matches(id, known, n=1)
        advice = f"Did you mean {close[0]!r}?" if close else "Its id is in the cell that asks it."
        raise brief(ValueError(f"there is no {kind} {id!r}. {advice}"))
    return known[id]
