"""What an exercise is made of."""

import re
import symtable
from dataclasses import dataclass
from pathlib import Path

from ..cpp.program import Piece
from . import sections


@dataclass(frozen=True)
class Exercise:
    id: str
    language: str  # "py" or "cpp"
    hints: tuple[str, ...]
    explanation: str  # shown after a pass, and with the solution
    given: str  # what the notebook has already imported or defined
    starter: str
    solution: str
    check: str  # Python that defines `check(answer)`, or C++ statements
    module: str  # the name under which the file is imported, if it is Python

    @classmethod
    def read(cls, file: Path, package: str) -> "Exercise":
        parts = sections.read(file)
        return cls(
            sections.id_of(file),
            file.suffix.removeprefix("."),
            tuple(sections.items(parts["hints"])),
            sections.prose(parts["explanation"]),
            parts.get("given", ""),
            parts["starter"],
            parts["solution"],
            parts["check"],
            f"{package}.{file.stem}",
        )

    @property
    def name(self) -> str:
        """The name of the Python function or class that the learner writes. For C++, the id."""
        if self.language == "cpp":
            return self.id
        return re.findall(r"^(?:def|class) (\w+)", self.starter, re.MULTILINE)[-1]

    @property
    def parameters(self) -> list[str]:
        """The names of the starter's parameters: for a class, those of its constructor."""
        lists = re.findall(rf"def (?:{self.name}\(|__init__\(self)(.*)\):", self.starter)
        return re.findall(r"(?:^|, )(\w+)", "".join(lists))

    @property
    def given_names(self) -> list[str]:
        """The Python names that the lesson provides for the answer."""
        source = self.given if self.language == "py" else ""
        return list(symtable.symtable(source, "given", "exec").get_identifiers())

    def cell(self, code: str) -> str:
        """The text of the notebook cell that holds `code` and checks it."""
        if self.language == "cpp":
            return f"%%cpp --check {self.id}\n{code}"
        return f'{code}\n\n\ntb.check("{self.id}", {self.name})'

    def with_check(self, code: str, first_line: int = 1) -> tuple[Piece, list[Piece]]:
        """The statements that check a C++ answer, and the definitions that go before them."""
        return Piece("check", f"check::Finish finish; {self.check}\n"), [
            Piece("check.h", Path(__file__).with_name("check.h").read_text("utf-8")),
            Piece("given", self.given),
            Piece("cell", code, first_line),
        ]
