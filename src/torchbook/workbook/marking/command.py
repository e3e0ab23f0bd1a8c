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
from ...lab.practice.checking import AT_FAULT, Verdict
from ...support.wording import counted
from ..book import WorkbookError, name_of
from . import learners, plan
from .marksheet import Mark, printable, score
from .running import sit
from .submission import Submission

_UNTRIED = "The cell holds no answer yet."


@dataclass(frozen=True)
class Settings:
    seconds: int = 60  # for one cell, or for the check of one answer
    jobs: int = 1
    all_cells: bool = False
    assignment: str | None = None  # the only one to mark
    with_hidden: bool = False  # the teacher has named the course

    def marked(self, lesson: Lesson) -> list[str]:
        """The ids of the lesson's exercises that get a mark."""
        if self.assignment is None:
            return list(lesson.exercises)
        return [
            id for id in lesson.exercises if id in course.current().assignments[self.assignment]
        ]


class Stopped(KeyboardInterrupt):
    """Marking was interrupted. What it had not reached is `unmarked` in `marks`."""

    def __init__(self, marks: list[Mark]) -> None:
        self.marks = marks


@dataclass
class _Notebook:
    path: Path
    learner: Path
    lesson: Lesson | None = None
    ids: Sequence[str] = ("",)  # what is marked; "" stands for a file that is no known lesson
    steps: list[plan.Step] = field(default_factory=list)  # none if it need not be run
    marks: list[Mark] = field(default_factory=list)

    @property
    def is_started(self) -> bool:
        return any(mark.status != "unattempted" for mark in self.marks)

    def mark(self, id: str, status: str, message: str, answer: str = "") -> Mark:
        return Mark(str(self.path), id, status, message, str(self.learner), answer)

    def mark_all(self, status: str, message: str) -> "_Notebook":
        marks = [self.mark(id, status, message[:300]) for id in self.ids]
        self.marks = [mark._replace(is_unread=status == "error") for mark in marks]
        return self


def check(paths: Sequence[Path], settings: Settings) -> list[Mark]:
    """The marks, in the order of the notebooks. Progress goes to stderr."""
    assignments = course.current().assignments
    if settings.assignment is not None and not assignments.get(settings.assignment):
        raise WorkbookError(
            f"--assignment {settings.assignment}: {course.home() / course.NAME} sets no exercise "
            f"under that name. It has: {', '.join(assignments) or 'none. Is --course missing?'}"
        )
    found = learners.find(paths)
    handed_in = {who: [_planned(one, who, settings) for one in found[who]] for who in found}
    pile = [notebook for own in handed_in.values() for notebook in own if notebook.ids]
    _say_what_is_marked(pile, settings)
    try:
        # ZeroMQ cannot use the event loop that is Windows' default.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(_mark_all(pile, settings, _cpp_trouble(pile)))
    except (asyncio.CancelledError, KeyboardInterrupt):
        raise Stopped(_gathered(handed_in, paths, settings)) from None
    if not any(handed_in.values()):
        where = ", ".join(map(str, paths))
        raise WorkbookError(
            f"{where}: expected notebooks of {course.current().title}, found none. Unpack any "
            "archives, and name a course of your own with --course."
        )
    return _gathered(handed_in, paths, settings)


def _planned(one: Submission, learner: Path, settings: Settings) -> _Notebook:
    ids = settings.marked(one.lesson) if one.lesson else [""]
    notebook = _Notebook(one.path, learner, one.lesson, ids)
    if one.trouble:
        return notebook.mark_all("error", f"The notebook cannot be read. {one.trouble}")
    if one.lesson is None:
        return notebook.mark_all("error", "The notebook holds no Torchbook exercise.")
    if one.is_untouched and not settings.all_cells:
        return notebook.mark_all("unattempted", _UNTRIED)
    notebook.steps = plan.plan(one.cells, one.lesson, ids, settings.all_cells)
    return notebook.mark_all("unmarked", "Marking was stopped before this notebook was done.")


def _say_what_is_marked(pile: list[_Notebook], settings: Settings) -> None:
    current = course.current()
    of = "" if current.folder == course.BOOK else f", by the course in {current.folder}"
    _say(f"Marking {counted(len(pile), 'notebook')}{of}.")
    if not of and any((notebook.path.parent / course.COPY).exists() for notebook in pile):
        _say("These workbooks are of another course. To mark its own lessons, give --course.")
    exercises = [current.exercises[id] for notebook in pile for id in notebook.ids if id]
    if any(x.is_homework and not (x.hidden and settings.with_hidden) for x in exercises):
        _say("The hidden checks are not run. They need --course, with the teacher's own folder.")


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
        _say(f"[{next(count)}/{len(pile)}] {notebook.path}: {score(notebook.marks)}")

    if this := asyncio.current_task():  # have `kill` tidy up as Ctrl-C does
        with suppress(RuntimeError):  # not on Windows, nor in a thread
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, this.cancel)
    async with asyncio.TaskGroup() as group:
        for notebook in pile:
            group.create_task(mark(notebook))


async def _run(notebook: _Notebook, settings: Settings, cpp_trouble: str) -> None:
    try:
        tries = await sit(
            notebook.steps, notebook.path.parent, settings.seconds, settings.with_hidden
        )
    except Exception as error:  # no answer's fault, and the batch goes on
        notebook.mark_all("unmarked", f"The marker could not run this notebook. {error!r}")
        return
    for place, id in enumerate(mark.exercise for mark in notebook.marks):
        status, message, answer, names = _best([t for t in tries if t[0].exercise == id])
        if cpp_trouble and status == "error" and answer and course.exercise(id).language == "cpp":
            status, message = "unmarked", cpp_trouble
        status = "unmarked" if message.startswith(AT_FAULT) else status
        notebook.marks[place] = notebook.mark(id, status, message, answer)._replace(diagnoses=names)


def _best(tries: list[tuple[Verdict, str]]) -> tuple[str, str, str, tuple[str, ...]]:
    """The status, message, code and diagnoses of any pass, or else of the last try."""
    if not tries:
        return "error", "The cell is missing: no code cell answers this exercise.", "", ()
    best, answer = max(reversed(tries), key=lambda t: (t[0].passed, t[0].status != "unattempted"))
    message = {"passed": "", "unattempted": _UNTRIED}.get(best.status, best.message)
    if len(tries) > 1:
        which = "one passes" if best else "none passes"
        message += f"\n{len(tries)} cells answer this exercise, and {which}."
    return best.status, message.strip(), answer, best.diagnoses


def _gathered(
    handed_in: dict[Path, list[_Notebook]], named: Sequence[Path], settings: Settings
) -> list[Mark]:
    """With rows for each lesson that a learner lacks, if it was set or another handed it in."""
    seen = [notebook.lesson for own in handed_in.values() for notebook in own]
    due = [lesson for lesson in course.all_lessons() if settings.assignment or lesson in seen]
    marks = []
    for learner, own in handed_in.items():
        started = [notebook.lesson for notebook in own if notebook.is_started]
        # A fresh copy beside the one in which they worked is no second submission.
        own = [n for n in own if n.is_started or n.lesson not in started]
        is_one_file = any(n.path == learner or n.path in named for n in own)
        if not own:
            nothing = "No lesson was found here. If it is in an archive, unpack that."
            own.append(_Notebook(learner, learner).mark_all("error", nothing))
        for lesson in due if settings.assignment or not is_one_file else []:
            if all(notebook.lesson is not lesson for notebook in own):
                path = learner / name_of(lesson.path)
                absent = _Notebook(path, learner, lesson, settings.marked(lesson))
                own.append(absent.mark_all("unattempted", "The notebook was not handed in."))
        marks += [mark for notebook in own for mark in notebook.marks]
    return marks


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
