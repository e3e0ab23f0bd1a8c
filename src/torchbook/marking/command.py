"""`torchbook check`: a mark for every exercise of every notebook, from running its code."""

import asyncio
import itertools
import signal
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
from ..workbook.book import WorkbookError
from . import plan, submission
from .marksheet import Mark, printable
from .running import sit

_UNTRIED = "The cell holds no answer yet."


@dataclass(frozen=True)
class Settings:
    seconds: int = 60  # for one cell, or for the check of one answer
    jobs: int = 1
    all_cells: bool = False


@dataclass(frozen=True)
class _Work:
    """A notebook that has to be run."""

    lesson: Lesson
    steps: list[plan.Step]


def check(paths: Sequence[Path], settings: Settings) -> list[Mark]:
    """The marks, in the order of the notebooks. Progress goes to stderr."""
    files = submission.find(paths)
    _say(f"Marking {len(files)} {'notebook' if len(files) == 1 else 'notebooks'}.")
    pile = {file: _read(file, file in paths, settings) for file in files}
    to_run = [work.lesson for work in pile.values() if isinstance(work, _Work)]
    if any(x.language == "cpp" for lesson in to_run for x in lesson.exercises.values()):
        # The one-off build, which no learner's time limit should pay for.
        with suppress(CppError):  # each C++ exercise will give the reason
            foundation.prepare(toolchain.find(), Cache.configured())
    try:
        marks = asyncio.run(_mark_all(pile, settings))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    if not marks:
        where = ", ".join(map(str, paths))
        raise WorkbookError(f"{where}: expected notebooks from `torchbook init`, found none")
    return marks


def _read(path: Path, was_named: bool, settings: Settings) -> _Work | list[Verdict]:
    """What to run, or the verdicts if there is nothing."""
    try:
        cells = submission.code_cells(path)
    except Exception as error:  # nbformat raises many kinds
        return _failed(submission.lesson_of(path, []), "The notebook cannot be read.", error)
    lesson = submission.lesson_of(path, cells)
    if lesson is None:
        verdict = Verdict("", "error", "The notebook holds no Torchbook exercise.")
        return [verdict] if was_named else []
    if plan.is_untouched(cells, lesson) and not settings.all_cells:
        return [Verdict(id, "unattempted", _UNTRIED) for id in lesson.exercises]
    return _Work(lesson, plan.plan(cells, lesson, settings.all_cells))


async def _mark_all(pile: dict[Path, _Work | list[Verdict]], settings: Settings) -> list[Mark]:
    places, count = asyncio.Semaphore(settings.jobs), itertools.count(1)

    async def mark(path: Path, work: _Work | list[Verdict]) -> list[Mark]:
        async with places:
            verdicts = await _run(work, path, settings) if isinstance(work, _Work) else work
        outcome = f"{sum(map(bool, verdicts))} of {len(verdicts)} passed"
        outcome = outcome if verdicts else "skipped, as it holds no exercise"
        _say(f"[{next(count)}/{len(pile)}] {path}: {outcome}")
        return [Mark(str(path), v.exercise, v.status, v.message) for v in verdicts]

    if this := asyncio.current_task():  # have `kill` tidy up as Ctrl-C does
        with suppress(RuntimeError):  # not on Windows, nor in a thread
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, this.cancel)
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(mark(path, work)) for path, work in pile.items()]
    return [mark for task in tasks for mark in task.result()]


async def _run(work: _Work, path: Path, settings: Settings) -> list[Verdict]:
    try:
        tries = await sit(work.steps, path.parent, settings.seconds)
    except Exception as error:  # whatever one notebook brings about, the batch goes on
        return _failed(work.lesson, "The notebook could not be run.", error)
    return [_best(id, tries.get(id, [])) for id in work.lesson.exercises]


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
