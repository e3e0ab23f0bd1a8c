"""A question about what some code prints. The answer comes from running it."""

import io
import re
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from . import sections

ERROR = "an error"  # the outcome of code that raises, throws or does not compile
_SECTIONS = ("question", "options", "code")


@dataclass(frozen=True)
class Prediction:
    id: str
    question: str
    options: Mapping[str, str]  # what the code might print, and why it does or does not
    source: str
    file: Path

    @classmethod
    def read(cls, file: Path) -> "Prediction":
        parts = sections.read(file, _SECTIONS)
        sections.require(file, parts, *_SECTIONS)
        options = {}
        for item in sections.items(parts["options"]):
            if not (found := re.match(rf"(`[^`]*`|{ERROR}): (.*)", item)):
                raise sections.CourseError(
                    f'{file}: expected an option as in "- `[1.0]`: the reason" or '
                    f'"- {ERROR}: the reason", found "{item[:60]}".'
                )
            options[found[1].strip("`").replace(r"\n", "\n")] = found[2]
        question = sections.prose(parts["question"])
        return cls(sections.id_of(file), question, options, parts["code"] + "\n", file)

    @property
    def code(self) -> str:
        """The snippet as the reader sees it, without its imports."""
        return re.sub(r"\A(?:(?:import|from) .*\n|\n)+", "", self.source).rstrip()

    def outcome(self) -> str:
        from ...support.randomness import private_random_state  # reading a course needs no torch
        from .. import cpp
        from ..cpp.errors import Threw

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
