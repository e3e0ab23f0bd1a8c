"""Try a learner's answer, and say what came of it."""

import re
import sys
import tempfile
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from ...support.randomness import private_random_state
from .. import course, cpp
from ..cpp import toolchain
from ..cpp.errors import Threw
from ..cpp.program import Piece, has_main
from ..cpp.runner import execute
from ..cpp.watching import Listener
from ..display.picture import BLUE, GREEN, GREY, RED, Picture, card, listing, paragraph
from .exercise import Exercise
from .expecting import require
from .starters import is_starter
from .trial import Trial, Wrong

_LOOKS = {
    "passed": (GREEN, "Passed"),
    "wrong": (RED, "Not yet"),
    "unattempted": (BLUE, "Not tried"),
    "error": (GREY, "Could not be checked"),
}
_CPP_SECONDS = 20
AT_FAULT = "The exercise's own check is at fault, and not the answer. Its author has to mend it."
_NAME = re.compile(r"(?:^|(?<=[.?:\]] ))\[([A-Za-z][\w-]+)\] ")  # as in "[too-late] The copy ..."
_GRAD_OFF = "[grad-left-off] Your code left autograd switched off, so nothing trains afterwards."
_ASSERT = "#undef assert\n#define assert(...) check::asserted(#__VA_ARGS__, __VA_ARGS__)"


@dataclass(frozen=True, repr=False)
class Verdict:
    exercise: str
    status: str  # passed, wrong, unattempted or error
    message: str  # a line of prose; any further lines are the case, and what came of it
    missing: str | None = None  # the name or the file, if its absence was the cause
    diagnoses: tuple[str, ...] = ()  # the names of the mistakes that the message tells of
    help: Picture | None = field(default=None, compare=False)  # hints and the solution
    memory: Picture | None = field(default=None, compare=False)  # where that is the mistake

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
        body += filter(None, [self.memory, self.help])
        return card(colour, f"{heading}: `{self.exercise}`", *body)


def check(exercise: Exercise, answer: Any, first_line: int = 1, hidden: str = "") -> Verdict:
    """`answer` is the learner's Python object, or their C++ source. `hidden` is a further check."""
    untried = Verdict(exercise.id, "unattempted", "Put your answer in the cell, and run it again.")
    if answer is None or answer is ...:
        return untried
    if exercise.language == "cpp" and is_starter(exercise, answer):
        try:
            toolchain.find()
        except cpp.NoCompiler as error:
            return Verdict(exercise.id, "unattempted", str(error))
        return untried
    verdict = judge(exercise, answer, first_line, hidden)
    if verdict.status == "unattempted" or (not verdict and is_starter(exercise, answer)):
        return untried
    return verdict


def judge(exercise: Exercise, answer: Any, first_line: int = 1, hidden: str = "") -> Verdict:
    """The verdict on the answer's behaviour alone."""
    if slip := _slip(exercise, answer):
        return Verdict(exercise.id, "wrong", slip)
    trial = Trial(answer, exercise.name, exercise.parameters)
    output = _Output()

    def failed(status: str, *lines: str, **more: Any) -> Verdict:
        message = output.warning + "\n".join([_NAME.sub("", lines[0]), *trial.steps, *lines[1:]])
        return Verdict(exercise.id, status, message, diagnoses=(*_NAME.findall(lines[0]),), **more)

    try:
        checks = _python_checks(exercise, hidden) if exercise.language == "py" else []
    except Exception as error:
        return Verdict(exercise.id, "error", f"{AT_FAULT}\n{type(error).__name__}: {error}")
    try:
        with private_random_state(), torch.enable_grad():
            if exercise.language == "cpp":
                _judge_cpp(exercise, trial, Piece("cell", answer, first_line), hidden, output)
            for run in checks:
                run(trial)
            require(torch.is_grad_enabled(), _GRAD_OFF, "autograd on", "autograd off")
    except Wrong as mistake:
        return failed("wrong", str(mistake), *mistake.outcome, memory=mistake.memory)
    except cpp.NoCompiler as error:
        return Verdict(exercise.id, "error", str(error))
    except cpp.CompileError as error:
        opening = "[compile-error] Your code does not compile."
        if str(error).startswith(("check,", "-")):
            opening = "The check cannot call your code. Are the names and signatures as asked?"
            opening = opening if _check_compiles(exercise, hidden) else AT_FAULT
        return failed("error", opening, str(error))
    except cpp.RunError as error:
        if diagnosis := trial.diagnosis(str(error)):
            return failed("wrong", diagnosis, str(error))
        if isinstance(error, Threw):
            return failed("wrong", "[exception] Your code threw an exception.", str(error))
        return failed("error", "[unfinished] Your code did not finish.", str(error))
    except (Exception, SystemExit) as error:
        is_stub = isinstance(error, NotImplementedError) and not str(error)
        theirs = _learners_frames(error)
        if isinstance(error, AssertionError) and not theirs:
            return failed("wrong", str(error) or "The answer does not do what the check asserts.")
        opening, said = _raised(error, trial, theirs)
        if isinstance(error, NameError) and not theirs and "worker" not in opening:
            return Verdict(exercise.id, "error", f"{AT_FAULT}\n{said}")
        # Read from the words, since an error that comes back from a worker has no `name`.
        names = re.findall(r"^NameError: name '(\w+)'", said) or [None]
        if names[0] in exercise.given_names:
            lack = f"`{names[0]}` is not there yet. Run the cell above that provides it."
            return Verdict(exercise.id, "error", lack, missing=names[0])
        absent = str(error.filename) if isinstance(error, FileNotFoundError) else names[0]
        return failed("unattempted" if is_stub else "wrong", opening, said, missing=absent)
    return Verdict(exercise.id, "passed", exercise.explanation)


def _python_checks(exercise: Exercise, hidden: str) -> list[Callable[[Trial], None]]:
    names = dict(exercise.names)
    exec(compile(hidden, exercise.file, "exec"), names)
    return [exercise.names["check"], *([names["check"]] if hidden else [])]


def _slip(exercise: Exercise, answer: Any) -> str | None:
    """Why `answer` is not the kind of thing that the check can try, if it is not."""
    if exercise.language == "py":
        if callable(answer):
            return None
        return (
            f"The check needs `{exercise.name}` itself, so that it can try it on its own data, but "
            f'it got a {type(answer).__name__}. Write `tb.check("{exercise.id}", {exercise.name})`.'
        )
    if not isinstance(answer, str):
        return f"This is a C++ exercise. Start its cell with `%%cpp --check {exercise.id}`."
    if has_main(answer):
        return "Leave out `main`: the check has its own, which calls your code."
    return None


class _Output(Listener):
    """Prints the start of what a C++ answer prints, and keeps the last picture."""

    picture: Picture | None = None
    room = 2000  # characters
    warning = ""  # the compiler's, as an opening for the verdict

    def warn(self, warnings: list[str]) -> None:
        if own := re.findall(r"(?m)^(line \d+): warning: (.*)", "\n".join(warnings)):
            said = "; and about ".join(f"{place}: {words}" for place, words in own[:3])
            self.warning = (
                f"The compiler warns about {said}. Mend that first: it may be the cause. "
            )

    def write(self, stream: str, text: str) -> None:
        if stream == "stdout" and (shown := text[: self.room]):
            sys.stdout.write(shown)
            self.room -= len(shown)

    def show(self, picture: Picture) -> None:
        self.picture = picture


def _judge_cpp(
    exercise: Exercise, trial: Trial, answer: Piece, hidden: str, output: _Output
) -> None:
    further = f"check::forget_explanations(); {{ {hidden}\n}}\n" if hidden else ""
    harness = Piece("check", f"check::Finish finish; {{ {exercise.check}\n}} {further}")
    definitions = [
        Piece("check.h", Path(__file__).with_name("check.h").read_text("utf-8")),
        Piece("given", exercise.given),
        answer,
        Piece("assert.h", _ASSERT),  # after the answer, whose own asserts keep their meaning
    ]
    with tempfile.TemporaryDirectory(prefix="torchbook-") as folder:
        try:
            result = execute(harness, definitions, None, (), _CPP_SECONDS, output, Path(folder))
        except cpp.RunError as error:
            trial.replay(error.stderr, output.picture)
            raise
    trial.replay(result.stderr)
    mistake = "[exit] Your code ended the program before the check had finished."
    require("\x1efinished" in result.stderr, mistake, "return", "exit")
    require("\x1efinished\x1f1" in result.stderr, _GRAD_OFF, "autograd on", "autograd off")


def _check_compiles(exercise: Exercise, hidden: str) -> bool:
    """With the starter, whose names and signatures are the ones that are asked for."""
    try:
        _judge_cpp(exercise, Trial(str, "", []), Piece("cell", exercise.starter), hidden, _Output())
    except (Wrong, AssertionError, cpp.RunError, cpp.CompileError) as error:
        return not isinstance(error, cpp.CompileError)
    return True


def _learners_frames(error: BaseException) -> list[traceback.FrameSummary]:
    folders = [Path(file).parents[1] for file in (course.__file__, torch.__file__, re.__file__)]
    folders += [folder / "lessons" for folder in (course.home(), course.BOOK)]
    ours = (*map(str, folders), "<frozen")
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if not frame.filename.startswith(ours)]


def _raised(
    error: BaseException, trial: Trial, theirs: list[traceback.FrameSummary]
) -> tuple[str, str]:
    """An opening, and the exception in the learner's terms: their own line, not the check's."""
    said, line = f"{type(error).__name__}: {error}".strip(), ""
    opening = (
        "The check could not use what your code gave it. Compare the arguments and the "
        f"result of `{trial.name}` with the description above the cell."
    )
    if "in DataLoader worker process" in said:  # the rest is the worker's traceback
        opening, said = "Your code raised an exception in a worker.", said.splitlines()[-1]
    elif theirs:
        opening = f"Your code raised an exception at line {theirs[-1].lineno}."
        line = f"\n{theirs[-1].lineno:>5} | {theirs[-1].line}" if theirs[-1].line else ""
    opening = trial.diagnosis(said) or f"[{type(error).__name__}] {opening}"
    return opening, "\n".join(said.splitlines()[:6])[:600] + line
