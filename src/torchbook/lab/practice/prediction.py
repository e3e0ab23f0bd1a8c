"""A question about what some code prints. The answer comes from running it."""

import io
import re
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from ...support.randomness import private_random_state
from .. import cpp
from ..cpp.errors import Threw
from . import sections

ERROR = "an error"  # the outcome of code that raises, throws or does not compile


@dataclass(frozen=True)
class Prediction:
    id: str
    question: str
    options: Mapping[str, str]  # what the code might print, and why it does or does not
    source: str
    file: Path

    @classmethod
    def read(cls, file: Path) -> "Prediction":
        parts = sections.read(file)
        options = {}
        for item in sections.items(parts["options"]):
            [(printed, why)] = re.findall(rf"^(`[^`]*`|{ERROR}): (.*)", item)
            options[printed.strip("`").replace(r"\n", "\n")] = why
        question = sections.prose(parts["question"])
        return cls(sections.id_of(file), question, options, parts["code"] + "\n", file)

    @property
    def code(self) -> str:
        """The snippet as the reader sees it, without its imports."""
        return re.sub(r"\A(?:(?:import|from) .*\n|\n)+", "", self.source).rstrip()

    def outcome(self) -> str:
        if self.file.suffix == ".cpp":
            try:
                return cpp.run(self.source).stdout.strip()
            except cpp.NoCompiler:
                raise
            except (cpp.CompileError, Threw):
                return ERROR
        with redirect_stdout(io.StringIO()) as printed, private_random_state():
            try:
                exec(compile(self.source, self.file.name, "exec"), {"__name__": "prediction"})
            except Exception:
                return ERROR
        return printed.getvalue().strip()
