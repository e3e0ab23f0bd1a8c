"""Run one notebook's steps in a copy of its folder, and judge each answer on the way."""

import json
import os
import re
import shutil
import tempfile
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...lab import course
from ...lab.cpp.cache import Cache
from ...lab.practice.checking import Verdict
from ...lab.practice.exercise import Exercise
from .. import preparing
from .kernel import Kernel, Lost
from .plan import Step

_EXAMINER = '__import__("importlib").import_module("torchbook.workbook.marking.in_kernel")'
_START_SECONDS = 300
_CPP_SECONDS = 120  # to build a C++ answer, and run it under the check's own limit
_MOST_FILES, _MOST_BYTES = 2000, 100 * 2**20  # copied from beside a notebook


async def sit(
    steps: list[Step], folder: Path, seconds: int, with_hidden: bool
) -> list[tuple[Verdict, str]]:
    """The verdict on each answer, and its code."""
    with tempfile.TemporaryDirectory(prefix="torchbook-", ignore_cleanup_errors=True) as name:
        sitting = _Sitting(Path(name), seconds, with_hidden)
        _copy_files(folder, sitting.cwd)
        try:
            tries = await sitting.mark(steps)
            for place in (Path(name), Cache.configured().folder):  # a full disk fails answers
                if place.is_dir() and shutil.disk_usage(place).free < 2**20:
                    raise OSError(f"the disk that holds {place} is full")
            return tries
        finally:
            await sitting.stop()


class _Sitting:
    def __init__(self, private: Path, seconds: int, with_hidden: bool) -> None:
        self.private, self.cwd, self.seconds = private, private / "workbook", seconds
        self.kernel: Kernel | None = None
        self.with_hidden = with_hidden
        self.fatal: set[str] = set()  # the code that has cost a kernel
        self.survived: list[str] = []  # the code that a new kernel has to catch up on
        self.mishap = ""  # the first thing to go wrong outside an answer

    async def mark(self, steps: list[Step]) -> list[tuple[Verdict, str]]:
        last = max((at for at, step in enumerate(steps) if step.exercises), default=-1)
        needed = [at for at in range(last + 1) if not steps[at].can_wait]
        judged = {at: await self.take(steps[at]) for at in needed}
        if lacking := [at for at in needed if any(verdict.missing for verdict in judged[at])]:
            for step in steps:
                if not step.exercises and step.source not in self.fatal:
                    await self.take(step)
            judged |= {at: await self.take(steps[at]) for at in lacking}
        return [
            (replace(v, message=v.message + self.mishap) if v.missing else v, steps[index].source)
            for index, verdicts in judged.items()
            for v in verdicts
        ]

    async def take(self, step: Step) -> list[Verdict]:
        if not step.source.strip():
            return [Verdict(x.id, "unattempted", "") for x in step.exercises]
        trouble = "" if step.in_cpp else await self.run(step.source)
        if trouble and not step.exercises and not self.mishap:
            opening = step.source.strip().splitlines()[0][:60]
            self.mishap = f"\nThe cell that begins `{opening}` {trouble}"
        if trouble and self.kernel is None:
            return [Verdict(x.id, "error", f"The cell {trouble}") for x in step.exercises]
        return [await self.judge(exercise, step, trouble) for exercise in step.exercises]

    async def run(self, source: str) -> str:
        """What went wrong, if anything did."""
        try:
            raised = await (await self.ready()).run(source, self.seconds)
        except Lost as lost:
            self.fatal.add(source)
            await self.stop()
            return str(lost)
        self.survived.append(source)
        return f"raised {raised}" if raised else ""

    async def judge(self, exercise: Exercise, step: Step, trouble: str) -> Verdict:
        seconds = self.seconds + (_CPP_SECONDS if exercise.language == "cpp" else 0)
        source = re.sub(r"\A\s*%%cpp.*\n?", "", step.source) if step.in_cpp else None
        result = self.private / uuid.uuid4().hex
        hidden = exercise.hidden if self.with_hidden else ""
        call = f"{_EXAMINER}.judge{(exercise.id, source, hidden, trouble, str(result))!a}"
        raised = None
        try:
            raised = await (await self.ready()).run(call, seconds)
            status, message, missing, diagnoses = json.loads(result.read_bytes())
        except Lost as lost:
            await self.stop()
            return Verdict(exercise.id, "error", f"The answer {lost}")
        except (OSError, ValueError):
            if raised is None:  # the kernel did not start, which is the marker's own trouble
                raise
            return Verdict(exercise.id, "error", f"The check did not finish. {raised}")
        return Verdict(exercise.id, status, message, missing, tuple(diagnoses))

    async def ready(self) -> Kernel:
        """The kernel; or after a loss a new one, which has run all that the last one survived."""
        while self.kernel is None:
            preparing.keep_course(self.cwd)  # as students have it, so with no homework's solution
            folder = course.BOOK if course.home() == course.BOOK else self.cwd / course.COPY
            self.kernel = Kernel(self.cwd, self.private)
            await self.kernel.start()
            call = f"{_EXAMINER}.prepare({str(folder)!a})"
            if raised := await self.kernel.run(call, _START_SECONDS):
                raise RuntimeError(f"the kernel could not load Torchbook: {raised}")
            for index, source in enumerate(self.survived):
                try:
                    await self.kernel.run(source, self.seconds)
                except Lost:
                    del self.survived[index]
                    await self.stop()
                    break
        return self.kernel

    async def stop(self) -> None:
        kernel, self.kernel = self.kernel, None
        if kernel:
            await kernel.stop()


def _copy_files(folder: Path, copy: Path) -> None:
    """A learner's own modules and data, the nearest and then the smallest first."""
    entries, room = _MOST_FILES, _MOST_BYTES
    pending = [folder]
    while pending and entries > 0:
        here, files = pending.pop(0), []
        with suppress(OSError):
            for entry in os.scandir(here):
                if entry.name.startswith(".") or entry.name.endswith(".ipynb"):
                    continue
                if entry.is_file(follow_symlinks=False):
                    files.append((entry.stat().st_size, entry.name))
                elif entry.is_dir(follow_symlinks=False) and not copy.parent.samefile(entry):
                    pending.append(Path(entry))
            (there := copy / here.relative_to(folder)).mkdir(parents=True, exist_ok=True)
            for size, name in sorted(files)[:entries]:
                if size <= room:
                    room -= size
                    with suppress(OSError):
                        shutil.copyfile(here / name, there / name)
        entries -= len(files) + 1
