"""The ways in which C++ fails, each cut down to what its author needs."""

import re
import shutil
import tempfile
from pathlib import Path

from .program import REACH, Program


class CppError(Exception):
    """In a notebook this shows as its message alone: Python's stack says nothing about C++."""

    @property
    def kind(self) -> str:
        return "CompileError" if isinstance(self, CompileError) else "RunError"

    def _render_traceback_(self) -> list[str]:
        return [f"\x1b[31m{self.kind}\x1b[0m: {self}"]


class CompileError(CppError):
    """The source did not build. `log` holds all that the compiler said."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


class NoCompiler(CompileError):
    """There is nothing to build with. The message says what to install."""


class RunError(CppError):
    """The program threw, crashed or was stopped. What it printed until then is kept."""

    def __init__(self, message: str, stdout: str = "", stderr: str = "") -> None:
        super().__init__(message)
        self.stdout, self.stderr = stdout, stderr


class Threw(RunError):
    """The program ended in an exception that it did not catch."""


class Interrupted(KeyboardInterrupt):
    def _render_traceback_(self) -> list[str]:
        return [str(self) or "Interrupted. The C++ build was stopped."]


_PLACE = re.compile(r"^(?:In file included from |\s+from )?(.+?):(\d+)[:,]")
_ERROR = re.compile(r"\b(?:fatal )?error: (.*)")
_LOCAL_IN_A_TYPE = r"enclosing function '(cell::)?main'|use of local variable with automatic"
_WARNING = re.compile(r"^(.+?):(\d+):(?:\d+:)? warning: (.*)", re.MULTILINE)
_NOT_AN_OUTPUT = (
    "only a tensor, a number or a torchbook::State can pass to Python. Send a module as "
    "torchbook::state_dict(*net), and a vector as torch::stack(tensors) or torch::tensor(numbers)"
)
_NO_STATEMENTS = (
    ". A statement cannot stand outside a function in a cell that has its own main(), or that "
    "only holds definitions"
)


def raise_if_disk_full(said: str, folder: Path) -> None:
    """`said` is what a tool or the system said when it wrote in `folder`."""
    if re.search("No space left on device|Disk quota exceeded", said):
        temporary = Path(tempfile.gettempdir())  # compilers write there too
        full = min(folder, temporary, key=lambda place: shutil.disk_usage(place).free)
        setting = "TMPDIR" if full == temporary else "TORCHBOOK_CACHE"
        raise CompileError(
            f"the disk that holds {full} is full. Free some space, or set {setting} to a folder "
            "on another disk.",
            said,
        )


def first_error(log: str, program: Program) -> str:
    """The compiler's first error, with the author's own line even if it arose in a template."""
    if stray := next(filter(None, (p.stray_brace() for p in program.pieces.values())), None):
        return stray
    if program.bare and (split := program.pieces[program.bare].split_block()):
        return split
    lines = log.splitlines()
    at = next((i for i, line in enumerate(lines) if _ERROR.search(line)), None)
    if at is None:
        return shorten(log.strip(), 600) or "the compiler stopped without a message"
    message = _plain_types(_ERROR.findall(lines[at])[0])
    if program.bare and re.search(_LOCAL_IN_A_TYPE, message):
        message += f": {REACH}"
    if not _PLACE.match(lines[at]):
        return message
    # clang names the line that asked for a template after the error, and g++ before it.
    asked = [line for line in lines[:at] if re.search("required from|included from", line)]
    after = [line for line in lines[at + 1 :] if "requested here" in line or "expanded" in line]
    for line in [lines[at], *asked[::-1], *after, *lines[at + 1 :]]:
        place = _PLACE.match(line)
        if place and place[1] in program.pieces:
            piece, number = program.pieces[place[1]], int(place[2])
            own_header = line is not lines[at] and lines[at].startswith("./")
            where = f" (in {lines[at].split(': ')[0][2:]})" if own_header else ""
            if piece.label.startswith("-o") and "no matching function" in message:
                message = _NOT_AN_OUTPUT
            elif piece.label != program.bare and piece.has_statement_at(number):
                where += _NO_STATEMENTS
            return piece.point_at(number, message + where)
    return _plain_types(lines[at])


def own_warnings(log: str, program: Program) -> list[str]:
    """The compiler's warnings about the learner's own lines, each once."""
    found = []
    for label, number, message in _WARNING.findall(log):
        if label in program.pieces and program.pieces[label].is_learners:
            message = _plain_types(re.sub(r" \[-W[^\]]*\]$", "", message))
            found.append(program.pieces[label].point_at(int(number), f"warning: {message}"))
    return list(dict.fromkeys(found))


def _plain_types(message: str) -> str:
    message = re.sub(r" \(aka '[^']*'\)| \{aka '[^']*'\}| \[with .*\]", "", message)
    message = re.sub(r"std::(__cxx11::)?basic_string<char>", "std::string", message)
    return shorten(message, 400)


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + " ..."
