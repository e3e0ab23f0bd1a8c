"""What an exercise is made of."""

import importlib.util
import re
import symtable
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from . import sections
from .sections import CourseError

# `withheld` is no author's section. It stands for those that are not handed out.
_SECTIONS = ("hints", "explanation", "given", "starter", "solution", "check", "hidden", "withheld")
_SECRET = ("explanation", "solution", "hidden")
_HOMEWORK = "It passes the check that you can see. Marking runs further checks."


@dataclass(frozen=True)
class Exercise:
    id: str
    file: Path
    hints: tuple[str, ...]
    explanation: str  # shown after a pass, and with the solution
    given: str  # what the notebook has already imported or defined
    starter: str
    solution: str  # empty in a student's copy of homework
    check: str  # Python that defines `check(answer)`, or C++ statements
    hidden: str  # a further check of the same form, which only marking runs
    is_homework: bool  # its solution is shown to no student

    @classmethod
    def read(cls, file: Path) -> "Exercise":
        parts = sections.read(file, _SECTIONS)
        sections.require(file, parts, "starter", "withheld" if "withheld" in parts else "solution")
        sections.require(file, parts, "check", *parts.keys() & {"hidden"})
        if file.suffix == ".py":
            _require_python(file, parts)
        is_homework = "hidden" in parts or "withheld" in parts
        return cls(
            sections.id_of(file),
            file,
            tuple(sections.items(parts.get("hints", ""))),
            _HOMEWORK if is_homework else sections.prose(parts.get("explanation", "")),
            parts.get("given", ""),
            parts["starter"],
            parts.get("solution", ""),
            parts["check"],
            parts.get("hidden", ""),
            is_homework,
        )

    @property
    def language(self) -> str:
        """`py` or `cpp`."""
        return self.file.suffix.removeprefix(".")

    @property
    def name(self) -> str:
        """The name of the Python function or class that the learner writes. For C++, the id."""
        if self.language == "cpp":
            return self.id
        return re.findall(r"^(?:def|class) (\w+)", self.starter, re.MULTILINE)[-1]

    @property
    def parameters(self) -> list[str]:
        """The names of the starter's parameters: for a class, those of its constructor."""
        lists = re.findall(rf"def (?:{self.name}\(|__init__\(self)(.*)\).*:", self.starter)
        return re.findall(r"(?:^|, ?)(\w+)", "".join(lists))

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

    def handed_out(self) -> str:
        """The file's text, as a student gets it."""
        if not self.hidden:
            return sections.text_of(self.file)
        comment = "#" if self.language == "py" else "//"
        opening, parts = sections.split(self.file)
        kept = [f"{comment} %% {name}\n{text}" for name, text in parts if name not in _SECRET]
        note = f"\n{comment} %% withheld\n{comment} This is homework, and has further checks.\n"
        return "".join([opening, *kept, note])

    @cached_property
    def names(self) -> dict[str, Any]:
        """What a Python file defines. It is run as a student has it, in the lesson's package."""
        name = f"torchbook.lessons.{self.file.parents[1].name}.exercises.{self.file.stem}"
        spec = importlib.util.spec_from_file_location(name, self.file)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        exec(compile(self.handed_out(), self.file, "exec"), vars(module))
        return vars(module)


def _require_python(file: Path, parts: dict[str, str]) -> None:
    try:
        symtable.symtable(sections.text_of(file), str(file), "exec")
    except SyntaxError as error:
        raise CourseError(f"{file}, line {error.lineno}: {error.msg}.") from None
    if not re.search(r"^(?:def|class) \w", parts["starter"], re.MULTILINE):
        raise CourseError(f"{file}: the section `%% starter` must define a function or a class.")
    for name in parts.keys() & {"check", "hidden"}:
        if not re.search(r"^def check\(", parts[name], re.MULTILINE):
            raise CourseError(f"{file}: the section `%% {name}` must define `check(answer)`.")
