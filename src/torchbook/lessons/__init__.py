"""One folder for each lesson, found by looking. Lessons never import each other.

A lesson's `__init__` names its `NOTEBOOK`; `exercises.py` holds `EXERCISES`, and `predictions.py`
holds `PREDICTIONS`.
"""

import difflib
import functools
import importlib
import importlib.util
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ..practice.exercise import Exercise
from ..practice.prediction import Prediction

Item = TypeVar("Item")


@dataclass(frozen=True)
class Lesson:
    notebook: str  # its file name, without the suffix
    exercises: Mapping[str, Exercise]
    predictions: Mapping[str, Prediction]


@functools.cache
def all_lessons() -> list[Lesson]:
    packages = [f"{__name__}.{found.name}" for found in pkgutil.iter_modules(__path__)]
    lessons = [
        Lesson(importlib.import_module(p).NOTEBOOK, _part(p, "exercises"), _part(p, "predictions"))
        for p in packages
    ]
    return sorted(lessons, key=lambda lesson: lesson.notebook)


def exercise(id: str) -> Exercise:
    known = {id: found for lesson in all_lessons() for id, found in lesson.exercises.items()}
    return _look_up("exercise", id, known)


def prediction(id: str) -> Prediction:
    known = {id: found for lesson in all_lessons() for id, found in lesson.predictions.items()}
    return _look_up("prediction", id, known)


def _part(package: str, part: str) -> Mapping[str, Any]:
    if importlib.util.find_spec(f"{package}.{part}") is None:
        return {}
    return getattr(importlib.import_module(f"{package}.{part}"), part.upper())


def _look_up(kind: str, id: str, known: Mapping[str, Item]) -> Item:
    if not isinstance(id, str):
        raise TypeError(f"expected the id of the {kind}, in quotes, found a {type(id).__name__}")
    if id not in known:
        close = difflib.get_close_matches(id, known, n=1)
        advice = f"Did you mean {close[0]!r}?" if close else "Its id is in the cell that asks it."
        raise ValueError(f"there is no {kind} {id!r}. {advice}")
    return known[id]
