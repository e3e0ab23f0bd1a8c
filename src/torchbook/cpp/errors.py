"""The ways in which C++ fails, each cut down to what its author needs."""

import re
import signal

from .program import Program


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


_PLACE = re.compile(r"^(?:In file included from |\s+from )?(.+?):(\d+)[:,]")
_ERROR = re.compile(r"\b(?:fatal )?error: (.*)")
_CRASHES = {
    "SIGSEGV": "it touched memory that is not its own, through a null or dangling pointer, an "
    "index out of range or endless recursion",
    "SIGFPE": "it divided an integer by zero",
    "SIGABRT": "an assertion failed, or it called abort()",
    "SIGILL": "a function may have ended without returning its value",
    "SIGKILL": "the system stopped it, perhaps for taking too much memory",
}


def first_error(log: str, program: Program) -> str:
    """The compiler's first error, with the author's own line even if it arose in a template."""
    if stray := next(filter(None, (p.stray_brace() for p in program.pieces.values())), None):
        return stray
    lines = log.splitlines()
    at = next((i for i, line in enumerate(lines) if _ERROR.search(line)), None)
    if at is None:
        return _shorten(log.strip(), 600) or "the compiler stopped without a message"
    message = _plain_types(_ERROR.findall(lines[at])[0])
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
            return piece.point_at(number, message + where)
    return _plain_types(lines[at])


def exception_message(what: str) -> str:
    """An exception's own words, without the stack or the folders in which torch was built."""
    what = re.split(r"\s*Exception raised from |\nframe #0", what)[0]
    what = re.sub(r'ASSERT FAILED at "?[^"\n]*?([^/"\n]+?)"?:\d+', r"ASSERT FAILED at \1", what)
    what = re.sub(r"^\[enforce fail at [^\]]*\][ .]*", "", what)
    return _shorten(what.strip(), 8000)


def ending(status: int) -> str:
    """Why a program that did not end well ended."""
    if status > 0:
        return f"the program exited with status {status}"
    name = signal.Signals(-status).name if -status in set(signal.Signals) else f"signal {-status}"
    cause = _CRASHES.get({"SIGBUS": "SIGSEGV", "SIGTRAP": "SIGILL"}.get(name, name))
    return f"the program crashed ({name})" + (f": {cause}" if cause else "")


def _plain_types(message: str) -> str:
    message = re.sub(r" \(aka '[^']*'\)| \{aka '[^']*'\}| \[with .*\]", "", message)
    message = re.sub(r"std::(__cxx11::)?basic_string<char>", "std::string", message)
    return _shorten(message, 400)


def _shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + " ..."
