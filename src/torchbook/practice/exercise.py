"""What an exercise is made of."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..cpp.program import Piece

Judge = Callable[..., Any]


class Wrong(Exception):
    """Raised by a check. The message names the learner's mistake."""


def require(condition: Any, mistake: str) -> None:
    if not condition:
        raise Wrong(mistake)


@dataclass(frozen=True)
class Answers:
    """The sections of a file in a lesson's `answers` folder. Each starts with a `%%` comment."""

    given: str  # above the first section: what the notebook has already imported or defined
    starter: str
    solution: str
    right: list[str]  # other right answers
    wrong: list[tuple[str, str]]  # a phrase of the diagnosis, and the answer that must draw it

    @classmethod
    def read(cls, file: Path) -> "Answers":
        heading = r"^(?:#|//) %% (starter|solution|right|wrong)(?:: (.*))?\n"
        given, *rest = re.split(heading, file.read_text("utf-8"), flags=re.MULTILINE)
        sections = list(zip(rest[::3], rest[1::3], map(str.strip, rest[2::3]), strict=True))
        single = {kind: code for kind, _, code in sections}
        return cls(
            given.strip(),
            single["starter"],
            single["solution"],
            [code for kind, _, code in sections if kind == "right"],
            [(phrase, code) for kind, phrase, code in sections if kind == "wrong"],
        )


@dataclass(frozen=True)
class Exercise:
    id: str
    title: str
    hints: Sequence[str]
    explanation: str  # shown after a pass, and with the solution
    language: str  # "py" or "cpp"
    name: str  # of the Python function or class that the learner writes
    folder: Path
    judge: Judge

    @cached_property
    def answers(self) -> Answers:
        return Answers.read(self.folder / "answers" / f"{self.id}.{self.language}")

    def cell(self, code: str) -> str:
        """The text of the notebook cell that holds `code` and checks it."""
        if self.language == "cpp":
            return f"%%cpp --check {self.id}\n{code}"
        return f'{code}\n\n\ntb.check("{self.id}", {self.name})'

    def with_check(self, code: str, first_line: int = 1) -> tuple[Piece, list[Piece]]:
        """The statements that check a C++ answer, and the definitions that go before them."""
        statements = (self.folder / "checks" / f"{self.id}.cpp").read_text("utf-8")
        return Piece("check", "check::Finish finish; " + statements), [
            Piece("check.h", Path(__file__).with_name("check.h").read_text("utf-8")),
            Piece("given", self.answers.given),
            Piece("cell", code, first_line),
        ]


class Exercises(dict[str, Exercise]):
    """The exercises of the lesson whose folder holds `file`, by id."""

    def __init__(self, file: str) -> None:
        self.folder = Path(file).parent

    def python(
        self, id: str, *, title: str, hints: Sequence[str], explanation: str, name: str = ""
    ) -> Callable[[Judge], Judge]:
        """Decorates `judge(answer)`, which tries the answer and raises `Wrong`."""

        def add(judge: Judge) -> Judge:
            self[id] = Exercise(id, title, hints, explanation, "py", name or id, self.folder, judge)
            return judge

        return add

    def cpp(
        self,
        id: str,
        *,
        title: str,
        hints: Sequence[str],
        explanation: str,
        judge: Judge = lambda run, folder: run(),
    ) -> None:
        """The statements in `checks/<id>.cpp` try the answer, in an empty folder.

        A check that needs Python too gives `judge(run, folder)`, in which `run(inputs, outputs)`
        runs those statements and returns their `Result`.
        """
        self[id] = Exercise(id, title, hints, explanation, "cpp", id, self.folder, judge)
