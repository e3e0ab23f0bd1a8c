"""Try a learner's answer, and say what came of it."""

import re
import sys
import tempfile
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from .. import cpp
from ..cpp import toolchain
from ..cpp.errors import Threw
from ..cpp.program import has_main
from ..cpp.runner import execute
from ..display.picture import BLUE, GREEN, GREY, RED, Picture, card, listing, paragraph
from ..randomness import private_random_state
from .exercise import Exercise, Wrong
from .starters import is_starter

_LOOKS = {
    "passed": (GREEN, "Passed"),
    "wrong": (RED, "Not yet"),
    "unattempted": (BLUE, "Not tried"),
    "error": (GREY, "Could not be checked"),
}
_CPP_SECONDS = 20


@dataclass(frozen=True, repr=False)
class Verdict:
    exercise: str
    status: str  # passed, wrong, unattempted or error
    message: str  # a line of prose; any further lines are code or an error's own words
    missing: str | None = None  # the undefined name, if a NameError was the cause
    help: Picture | None = field(default=None, compare=False)  # hints and the solution

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self._picture().text.rstrip()

    def _repr_html_(self) -> str:
        return self._picture()._repr_html_()

    def _picture(self) -> Picture:
        colour, heading = _LOOKS[self.status]
        words, _, rest = self.message.partition("\n")
        body = [paragraph(words), *([listing(rest)] if rest else [])]
        if self.help:
            body.append(self.help)
        return card(colour, f"{heading}: `{self.exercise}`", *body)


def check(exercise: Exercise, answer: Any, first_line: int = 1) -> Verdict:
    """`answer` is the learner's Python object, or their C++ source."""
    untried = Verdict(exercise.id, "unattempted", "Put your answer in the cell, and run it again.")
    if answer is None or answer is ...:
        return untried
    if exercise.language == "cpp" and is_starter(exercise, answer):
        try:
            toolchain.find()
        except cpp.NoCompiler as error:
            return Verdict(exercise.id, "unattempted", str(error))
        return untried
    verdict = judge(exercise, answer, first_line)
    if verdict.status == "unattempted" or (not verdict and is_starter(exercise, answer)):
        return untried
    return verdict


def judge(exercise: Exercise, answer: Any, first_line: int = 1) -> Verdict:
    """The verdict on the answer's behaviour alone."""
    try:
        with private_random_state(), torch.enable_grad():
            if exercise.language == "cpp":
                _judge_cpp(exercise, answer, first_line)
            else:
                _judge_python(exercise, answer)
    except Wrong as mistake:
        return Verdict(exercise.id, "wrong", str(mistake))
    except cpp.NoCompiler as error:
        return Verdict(exercise.id, "error", str(error))
    except cpp.CompileError as error:
        opening = "Your code does not compile."
        if str(error).startswith(("check,", "-")):
            opening = "The check cannot call your code. Are the names and signatures as asked?"
        return Verdict(exercise.id, "error", f"{opening}\n{error}")
    except Threw as error:
        return Verdict(exercise.id, "wrong", f"Your code threw an exception.\n{error}")
    except cpp.RunError as error:
        return Verdict(exercise.id, "error", f"Your code did not finish: {error}")
    except NameError as error:
        return Verdict(exercise.id, "wrong", _raised(error, exercise), missing=error.name)
    except (Exception, SystemExit) as error:
        is_stub = isinstance(error, NotImplementedError) and not str(error)
        return Verdict(exercise.id, "unattempted" if is_stub else "wrong", _raised(error, exercise))
    return Verdict(exercise.id, "passed", exercise.explanation)


def _judge_python(exercise: Exercise, answer: Any) -> None:
    if not callable(answer):
        raise Wrong(
            f"The check needs `{exercise.name}` itself, so that it can try it on its own data, but "
            f'it got a {type(answer).__name__}. Write `tb.check("{exercise.id}", {exercise.name})`.'
        )
    exercise.judge(answer)


def _judge_cpp(exercise: Exercise, answer: Any, first_line: int) -> None:
    if not isinstance(answer, str):
        raise Wrong(f"This is a C++ exercise. Start its cell with `%%cpp --check {exercise.id}`.")
    if has_main(answer):
        raise Wrong("Leave out `main`: the check has its own, which calls your code.")
    harness, definitions = exercise.with_check(answer, first_line)

    with tempfile.TemporaryDirectory(prefix="torchbook-") as folder:
        try:
            result = execute(harness, definitions, None, (), _CPP_SECONDS, cwd=Path(folder))
        except cpp.RunError as error:
            sys.stdout.write(error.stdout[:2000])
            if mistake := error.stderr.partition("\x1ewrong:")[2]:
                raise Wrong(mistake) from None
            raise
    sys.stdout.write(result.stdout[:2000])
    if "\x1efinished" not in result.stderr:
        raise Wrong("Your code ended the program before the check had finished.")


def _raised(error: BaseException, exercise: Exercise) -> str:
    """An exception in the learner's terms: their own line, and none of the check's."""
    said = "\n".join(f"{type(error).__name__}: {error}".splitlines()[:6])[:600]
    folders = [
        Path(__file__).parents[1],
        Path(torch.__file__).parents[1],
        Path(re.__file__).parents[1],
    ]
    ours = (*map(str, folders), "<frozen")
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(ours)]
    if not theirs:
        return (
            "The check could not use what your code gave it. Compare the arguments and the "
            f"result of `{exercise.name}` with the description above the cell.\n{said}"
        )
    line = f"\n{theirs[-1].lineno:>5} | {theirs[-1].line}" if theirs[-1].line else ""
    return f"Your code raised an exception at line {theirs[-1].lineno}.\n{said}{line}"
