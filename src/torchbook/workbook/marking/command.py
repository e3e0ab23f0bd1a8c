"""`torchbook check`: a mark for every exercise of every notebook, from running its code."""

import asyncio
import itertools
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...lab import course
from ...lab.course import Lesson
from ...lab.cpp import foundation, toolchain
from ...lab.cpp.cache import Cache
from ...lab.cpp.errors import CppError
from ...lab.practice.checking import Verdict
from ...support.wording import counted
from ..book import WorkbookError
from . import plan, submission
from .marksheet import Mark, printable, score
from .running import sit

_UNTRIED = "The cell holds no answer yet."


@dataclass(frozen=True)
class Settings:
    seconds: int = 60  # for one cell, or for the check of one answer
    jobs: int = 1
    all_cells: bool = False


class Stopped(KeyboardInterrupt):
    """Marking was interrupted. What it had not reached is `unmarked` in `marks`."""

    def __init__(self, marks: list[Mark]) -> None:
        self.marks = marks


@dataclass
class _Notebook:
    path: Path
    learner: Path
    lesson: Lesson | None = None
    steps: list[plan.Step] = field(default_factory=list)  # none if it need not be run
    marks: list[Mark] = field(default_factory=list)

    @property
    def is_started(self) -> bool:
        return any(mark.status != "unattempted" for mark in self.marks)

    def mark(self, id: str, status: str, message: str, answer: str = "") -> Mark:
        return Mark(str(self.path), id, status, message, str(self.learner), answer)

    def mark_all(self, status: str, message: str) -> "_Notebook":
        ids = self.lesson.exercises if self.lesson else [""]
        self.marks = [self.mark(id, status, message[:300]) for id in ids]
        return self


def check(paths: Sequence[Path], settings: Settings) -> list[Mark]:
    """The marks, in the order of the notebooks. Progress goes to stderr."""
    learners = {
        learner: [_read(_Notebook(file, learner), file in paths, settings) for file in files]
        for learner, files in submission.find(paths).items()
    }
    pile = [notebook for own in learners.values() for notebook in own]
    _say(f"Marking {counted(len(pile), 'notebook')}.")
    try:
        # ZeroMQ cannot use the event loop that is Windows' default.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(_mark_all(pile, settings, _cpp_trouble(pile)))
    except (asyncio.CancelledError, KeyboardInterrupt):
        raise Stopped(_gathered(learners, paths)) from None
    if not any(notebook.marks for notebook in pile):
        where = ", ".join(map(str, paths))
        raise WorkbookError(f"{where}: expected notebooks from `torchbook init`, found none")
    return _gathered(learners, paths)


def _read(notebook: _Notebook, was_named: bool, settings: Settings) -> _Notebook:
    try:
        cells = submission.code_cells(notebook.path)
    except Exception as error:  # nbformat raises many kinds
        notebook.lesson = submission.lesson_of(notebook.path, [])
        return notebook.mark_all("error", f"The notebook cannot be read. {_words(error)}")
    notebook.lesson = submission.lesson_of(notebook.path, cells)
    if notebook.lesson is None:
        message = "The notebook holds no Torchbook exercise."
        return notebook.mark_all("error", message) if was_named else notebook
    if plan.is_untouched(cells, notebook.lesson) and not settings.all_cells:
        return notebook.mark_all("unattempted", _UNTRIED)
    notebook.steps = plan.plan(cells, notebook.lesson, settings.all_cells)
    return notebook.mark_all("unmarked", "Marking was stopped before this notebook was done.")


def _cpp_trouble(pile: list[_Notebook]) -> str:
    """Do the one-off build, which no learner's time limit should pay for. Say why if it fails."""
    exercises = [x for notebook in pile for step in notebook.steps for x in step.exercises]
    try:
        if any(exercise.language == "cpp" for exercise in exercises):
            foundation.prepare(toolchain.find(), Cache.configured())
    except (CppError, OSError) as error:
        return str(error)
    return ""


async def _mark_all(pile: list[_Notebook], settings: Settings, cpp_trouble: str) -> None:
    places, count = asyncio.Semaphore(settings.jobs), itertools.count(1)

    async def mark(notebook: _Notebook) -> None:
        async with places:
            if notebook.steps:
                await _run(notebook, settings, cpp_trouble)
        outcome = score(notebook.marks) if notebook.marks else "skipped, as it holds no exercise"
        _say(f"[{next(count)}/{len(pile)}] {notebook.path}: {outcome}")

    if this := asyncio.current_task():  # have `kill` tidy up as Ctrl-C does
        with suppress(RuntimeError):  # not on Windows, nor in a thread
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, this.cancel)
    async with asyncio.TaskGroup() as group:
        for notebook in pile:
            group.create_task(mark(notebook))


async def _run(notebook: _Notebook, settings: Settings, cpp_trouble: str) -> None:
    try:
        tries = await sit(notebook.steps, notebook.path.parent, settings.seconds)
    except Exception as error:  # no answer's fault, and the batch goes on
        notebook.mark_all("unmarked", f"The marker could not run this notebook. {_words(error)}")
        return
    for place, id in enumerate(mark.exercise for mark in notebook.marks):
        status, message, answer = _best([found for found in tries if found[0].exercise == id])
        if cpp_trouble and status == "error" and answer and course.exercise(id).language == "cpp":
            status, message = "unmarked", cpp_trouble
        notebook.marks[place] = notebook.mark(id, status, message, answer)


def _best(tries: list[tuple[Verdict, str]]) -> tuple[str, str, str]:
    """The status, message and code of a pass, whatever else was tried, or else of the last try."""
    if not tries:
        return "error", "The cell is missing: no code cell answers this exercise.", ""
    best, answer = max(reversed(tries), key=lambda t: (t[0].passed, t[0].status != "unattempted"))
    message = {"passed": "", "unattempted": _UNTRIED}.get(best.status, best.message)
    if len(tries) > 1:
        which = "one passes" if best else "none passes"
        message += f"\n{len(tries)} cells answer this exercise, and {which}."
    return best.status, message.strip(), answer


def _gathered(learners: dict[Path, list[_Notebook]], named: Sequence[Path]) -> list[Mark]:
    """With rows for each lesson that a learner lacks and another handed in."""
    handed_in = [notebook.lesson for own in learners.values() for notebook in own]
    marks = []
    for learner, own in learners.items():
        started = [notebook.lesson for notebook in own if notebook.is_started]
        # A fresh copy beside the one in which they worked is no second submission.
        own = [n for n in own if n.is_started or n.lesson not in started]
        if learner.suffix.lower() != ".ipynb" and not any(n.path in named for n in own):
            if not any(notebook.marks for notebook in own):
                nothing = "No lesson was found here. If it is in an archive, unpack that."
                own.append(_Notebook(learner, learner).mark_all("error", nothing))
            for lesson in course.all_lessons():
                if lesson in handed_in and all(notebook.lesson is not lesson for notebook in own):
                    absent = _Notebook(learner / f"{lesson.notebook}.ipynb", learner, lesson)
                    own.append(absent.mark_all("unattempted", "The notebook was not handed in."))
        marks += [mark for notebook in own for mark in notebook.marks]
    return marks


def _words(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
