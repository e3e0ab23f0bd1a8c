"""`torchbook check`: a mark for every exercise of every notebook, from running its code."""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..cpp import foundation, toolchain
from ..cpp.cache import Cache
from ..cpp.errors import CppError
from ..lessons import Lesson
from ..practice.checking import Verdict
from . import plan, submission
from .book import WorkbookError
from .marksheet import Mark, printable
from .sitting import sit

_UNTRIED = "The cell holds no answer yet."


@dataclass(frozen=True)
class Settings:
    seconds: int = 60  # for one cell, or for the check of one answer
    jobs: int = 1
    all_cells: bool = False


def check(paths: Sequence[Path], settings: Settings) -> list[Mark]:
    """The marks, in the order of the notebooks. Progress goes to stderr."""
    marks = asyncio.run(_mark_all(submission.find(paths), paths, settings))
    if not marks:
        where = ", ".join(map(str, paths))
        raise WorkbookError(f"{where}: expected notebooks from `torchbook init`, found none")
    return marks


async def _mark_all(files: list[Path], named: Sequence[Path], settings: Settings) -> list[Mark]:
    places, finished = asyncio.Semaphore(settings.jobs), []

    async def mark(path: Path) -> list[Mark]:
        async with places:
            verdicts = await _verdicts(path, path in named, settings)
        finished.append(path)
        outcome = f"{sum(map(bool, verdicts))} of {len(verdicts)} passed"
        outcome = outcome if verdicts else "skipped, as it holds no exercise"
        _say(f"[{len(finished)}/{len(files)}] {path}: {outcome}")
        return [Mark(str(path), v.exercise, v.status, v.message) for v in verdicts]

    _say(f"Marking {len(files)} notebook{'s' * (len(files) != 1)}.")
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(mark(file)) for file in files]
    return [mark for task in tasks for mark in task.result()]


async def _verdicts(path: Path, was_named: bool, settings: Settings) -> list[Verdict]:
    try:
        cells = submission.code_cells(path)
    except Exception as error:  # nbformat raises many kinds
        return _failed(submission.lesson_of(path, []), "The notebook cannot be read.", error)
    lesson = submission.lesson_of(path, cells)
    if lesson is None:
        return [Verdict("", "error", "The notebook holds no Torchbook exercise.")] * was_named
    if plan.is_untouched(cells, lesson) and not settings.all_cells:
        return [Verdict(id, "unattempted", _UNTRIED) for id in lesson.exercises]
    if any(exercise.language == "cpp" for exercise in lesson.exercises.values()):
        _prepare_cpp()
    try:
        tries = await sit(
            plan.plan(cells, lesson, settings.all_cells), path.parent, settings.seconds
        )
    except Exception as error:  # whatever one notebook brings about, the batch goes on
        return _failed(lesson, "The notebook could not be run.", error)
    return [_best(id, tries.get(id, [])) for id in lesson.exercises]


def _prepare_cpp() -> None:
    """The one-off build, which no learner's time limit should pay for."""
    with suppress(CppError):  # each C++ exercise will give the reason
        foundation.prepare(toolchain.find(), Cache.configured())


def _failed(lesson: Lesson | None, what: str, error: Exception) -> list[Verdict]:
    message = f"{what} {type(error).__name__}: {error}"[:300]
    return [Verdict(id, "error", message) for id in (lesson.exercises if lesson else [""])]


def _best(id: str, tries: list[Verdict]) -> Verdict:
    """A pass counts whatever else was tried, as in the learner's own record; or else the last."""
    if not tries:
        return Verdict(id, "error", "The cell is missing: no code cell answers this exercise.")
    best = max(reversed(tries), key=lambda v: (v.passed, v.status != "unattempted"))
    message = {"passed": "", "unattempted": _UNTRIED}.get(best.status, best.message)
    if len(tries) > 1:
        which = "one passes" if best else "none passes"
        message += f"\n{len(tries)} cells answer this exercise, and {which}."
    return Verdict(id, best.status, message.strip())


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
