"""A course is a folder: `course.toml`, its notebooks, and a folder in `lessons/` for each lesson.

A notebook or a lesson's folder that a course lacks is taken from the book, which is a course too.
"""

import difflib
import functools
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from .course_file import NAME, CourseFile
from .practice.exercise import Exercise
from .practice.prediction import Prediction
from .practice.progress import FOLDER
from .practice.sections import CourseError
from .slips import brief

Item = TypeVar("Item", Exercise, Prediction)
COPY = f"{FOLDER}/course"  # where a workbook keeps its course, unless that is the book
ORIGINAL = ".original"  # the suffix of a notebook there, so that no tool takes it for a learner's
_PACKAGE = Path(__file__).resolve().parents[1]
_chosen: Path | None = None


def shipped(name: str) -> Path:
    """The folder `notebooks` or `docs`: inside the package in a wheel, beside `src` in a clone."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parents[1] / name


BOOK = shipped("notebooks")


@dataclass(frozen=True)
class Lesson:
    notebook: str  # its file name, without the suffix
    path: Path
    folder: Path  # with its exercises, predictions and code; it need not exist
    exercises: Mapping[str, Exercise]
    predictions: Mapping[str, Prediction]
    homework: Sequence[str]  # the exercises that the slides set as homework
    discuss: Sequence[str]  # the slides' questions for the class


@dataclass(frozen=True)
class Course:
    folder: Path
    title: str
    description: str
    lessons: list[Lesson]
    reference: list[Path]  # notebooks to look things up in
    assignments: Mapping[str, Sequence[str]]
    exercises: Mapping[str, Exercise]
    predictions: Mapping[str, Prediction]

    @property
    def notebooks(self) -> list[Path]:
        return [*(lesson.path for lesson in self.lessons), *self.reference]

    def owns(self, path: Path) -> bool:
        """Whether a notebook or a lesson's folder is this course's own, and not the book's."""
        return self.folder == BOOK or BOOK not in path.parents


def around(place: Path) -> Path:
    """The course of the nearest workbook or course at or above `place`, or else the book."""
    for folder in [place.resolve(), *place.resolve().parents]:
        for found in (folder / COPY, folder):
            if (found / NAME).is_file():
                return found
        if (folder / FOLDER).is_dir():
            break
    return BOOK


def home() -> Path:
    """The current course's folder. A later `chdir` does not move it."""
    global _chosen
    _chosen = _chosen or around(Path.cwd())
    return _chosen


def use(folder: Path) -> None:
    """Make this the current course, and read it anew. A workbook stands for its course."""
    global _chosen
    is_workbook = (folder / FOLDER).is_dir()
    before, _chosen = _chosen, around(folder) if is_workbook else folder.resolve()
    if not before == _chosen == BOOK:
        current.cache_clear()
        for name in [name for name in sys.modules if name.startswith("torchbook.lessons")]:
            del sys.modules[name]


@functools.cache
def current() -> Course:
    return read(home())


def all_lessons() -> list[Lesson]:
    return current().lessons


def exercise(id: str) -> Exercise:
    return _look_up("exercise", id, current().exercises)


def prediction(id: str) -> Prediction:
    return _look_up("prediction", id, current().predictions)


def read(folder: Path) -> Course:
    file = CourseFile(folder)
    settings, inherited = file.settings, CourseFile(BOOK).settings
    files = [*BOOK.iterdir(), *folder.iterdir()]
    notebooks = {path.stem: path for path in files if path.suffix in (".ipynb", ORIGINAL)}
    for name in [*settings["lessons"], *settings.get("reference", [])]:
        file.require_among(name, notebooks, "is no notebook in this folder or in the book")
        if not re.fullmatch(r"[\w-]+", name):
            raise file.error(name, "a notebook's name may have letters, digits, _ and - only.")
    folders = {**inherited["folders"], **settings.get("folders", {})}
    plans = {**inherited["slides"], **settings.get("slides", {})}
    lessons = []
    for name in settings["lessons"]:
        own, books = (place / "lessons" / folders.get(name, name) for place in (folder, BOOK))
        place = own if own.is_dir() or name not in inherited["lessons"] else books
        exercises = _unique(_files(place / "exercises", Exercise.read))
        predictions = _unique(_files(place / "predictions", Prediction.read))
        homework, discuss = (plans.get(name, {}).get(key, []) for key in ("homework", "discuss"))
        lessons.append(
            Lesson(name, notebooks[name], place, exercises, predictions, homework, discuss)
        )
    course = Course(
        folder,
        settings.get("title", inherited["title"]),
        settings.get("description", ""),
        lessons,
        [notebooks[name] for name in settings.get("reference", [])],
        settings.get("assignments", {}),
        _unique([item for lesson in lessons for item in lesson.exercises.values()]),
        _unique([item for lesson in lessons for item in lesson.predictions.values()]),
    )
    for name in [*settings.get("folders", {}), *settings.get("slides", {})]:
        file.require_among(name, notebooks, "is no notebook in this folder or in the book")
    homework = [plan.get("homework", []) for plan in settings.get("slides", {}).values()]
    for id in (id for ids in [*course.assignments.values(), *homework] for id in ids):
        file.require_among(id, course.exercises, "is no exercise of the lessons that are listed")
    return course


def sources_in(folder: Path) -> list[Path]:
    """The exercises or the predictions in a folder. Shared code goes in its `__init__.py`."""
    found = [*folder.glob("*.py"), *folder.glob("*.cpp")]
    return sorted(file for file in found if not file.name.startswith(("_", ".")))


def _files(folder: Path, read_one: Callable[[Path], Item]) -> list[Item]:
    found = map(read_one, sources_in(folder))
    return sorted(found, key=lambda item: int(item.file.name.partition("_")[0]))


def _unique(items: list[Item]) -> dict[str, Item]:
    found: dict[str, Item] = {}
    for item in items:
        if (first := found.setdefault(item.id, item)) is not item:
            raise CourseError(
                f"{item.file}: the id {item.id} is taken by {first.file}. Rename one."
            )
    return found


def _look_up(kind: str, id: Any, known: Mapping[str, Item]) -> Item:
    if not isinstance(id, str):
        raise TypeError(f"expected the id of the {kind}, in quotes, found {type(id).__name__}")
    if id not in known:
        close = difflib.get_close_matches(id, known, n=1)
        advice = f"Did you mean {close[0]!r}?" if close else "Its id is in the cell that asks it."
        raise brief(ValueError(f"there is no {kind} {id!r}. {advice}"))
    return known[id]
