"""A question about what some code prints. The answer comes from running it."""

import io
import re
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from .. import cpp
from ..cpp.errors import Threw
from .checking import private_random_state

ERROR = "an error"  # the outcome of code that raises, throws or does not compile


@dataclass(frozen=True)
class Prediction:
    id: str
    question: str
    options: Mapping[str, str]  # what the code might print, and why it does or does not
    file: Path

    @property
    def code(self) -> str:
        """The snippet as the reader sees it, without its imports."""
        source = self.file.read_text("utf-8")
        return re.sub(r"\A(?:(?:import|from) .*\n|\n)+", "", source).rstrip()

    def outcome(self) -> str:
        source = self.file.read_text("utf-8")
        if self.file.suffix == ".cpp":
            try:
                return cpp.run(source).stdout.strip()
            except cpp.NoCompiler:
                raise
            except (cpp.CompileError, Threw):
                return ERROR
        with redirect_stdout(io.StringIO()) as printed, private_random_state():
            try:
                exec(compile(source, self.file.name, "exec"), {"__name__": "prediction"})
            except Exception:
                return ERROR
        return printed.getvalue().strip()


class Predictions(dict[str, Prediction]):
    """The predictions of the lesson whose folder holds `file`, by id."""

    def __init__(self, file: str) -> None:
        self.folder = Path(file).parent

    def add(self, id: str, question: str, options: Mapping[str, str]) -> None:
        """The code is in `snippets/<id>.py` or `snippets/<id>.cpp`."""
        file = self.folder / "snippets" / f"{id}.py"
        file = file if file.exists() else file.with_suffix(".cpp")
        self[id] = Prediction(id, question, options, file)
