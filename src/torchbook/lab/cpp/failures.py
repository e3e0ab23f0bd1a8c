"""From the host's report of an exception or a crash to a message with the learner's own lines."""

import re
import signal
from itertools import groupby
from pathlib import Path

from . import process, toolchain
from .errors import CompileError, RunError, Threw, shorten
from .program import Piece, Program

Place = tuple[Piece, int]
_MOST_CALLS = 6
_EMPTY_HOLDER = "It was made from nullptr, or moved from, and no module has been assigned to it"
_CRASHES = {
    "SIGSEGV": "it touched memory that is not its own, through a dangling pointer, an index out of "
    "range or endless recursion",
    "SIGFPE": "it divided an integer by zero",
    "SIGABRT": "an assertion failed, or it called abort()",
    "SIGILL": "a function may have ended without returning its value",
    "SIGKILL": "the system stopped it, perhaps for taking too much memory",
}


def explain(report: Path, cell: Path, program: Program, status: int, stopped: str) -> Exception:
    """The error for a program that did not end well. `stopped` is the reason if we stopped it."""
    text = report.read_text("utf-8", "replace") if report.exists() else ""
    kind, failed, borrowed, freed, said = (text.split("\n", 4) + ["", "", "", ""])[:5]
    if kind == "unloadable":
        return CompileError(why_unloadable(said))
    places = _resolve(failed, cell, program)
    if stopped:
        return RunError(_located(stopped, places))
    if kind == "threw":
        return Threw(_located(_exception_message(said), places))
    if kind == "assertion" and said.startswith("__n < "):  # in the standard library
        return RunError(_located("an index is out of range: it must be below size()", places))
    if kind == "assertion":
        return RunError(_located(f"the assertion `{said}` failed", places))
    if kind == "dangling":
        message = "a tensor was used after the memory that from_blob borrowed for it was freed"
        lines = [_located(message, places)]
        for what, offsets in (("borrowed at", borrowed), ("freed at", freed)):
            lines += [_mention(what, place) for place in _resolve(offsets, cell, program)[:1]]
        lines.append("from_blob makes no copy. Add .clone(), or keep the memory alive.")
        return RunError("\n".join(lines))
    if kind == "null":
        cause = "it used a null pointer, such as a std::shared_ptr or a module holder that is empty"
        return RunError(_located(f"the program crashed (SIGSEGV): {cause}", places))
    return RunError(_located(_ending(status), places))


def why_unloadable(said: str) -> str:
    """What the loader said, on Linux or on macOS, in the words of a linker."""
    found = re.search(r"undefined symbol: (\w+)|[Ss]ymbol not found.*?[ ']_(\w+)", said)
    if not found:
        return said
    name, tool = found[1] or found[2], toolchain.which("c++filt")
    name = process.complete([tool, "-n", name])[1].strip() if tool else name
    return f"undefined reference to '{name}': it is declared, but defined nowhere"


def _resolve(offsets: str, cell: Path, program: Program) -> list[Place]:
    """The learner's lines among those at the offsets."""
    tool = toolchain.which("addr2line") or toolchain.which("llvm-addr2line")
    if not (tool and offsets.strip()):
        return []
    _, said = process.complete([tool, "-i", "-e", str(cell), *offsets.split()])
    found = re.findall(r"([^/\n]+):(\d+)(?: \(discriminator \d+\))?$", said, re.MULTILINE)
    places = [(program.pieces[file], int(line)) for file, line in found if file in program.pieces]
    return [place for place, _ in groupby(places) if place[0].is_learners and place[1]]


def _located(message: str, places: list[Place]) -> str:
    if not places:
        return message
    (piece, number), *callers = dict.fromkeys(places)
    calls = [_mention("called from", place) for place in callers[:_MOST_CALLS]]
    return "\n".join([piece.point_at(number, message), *calls])


def _mention(words: str, place: Place) -> str:
    where, quoted = place[0].quote(place[1])
    return f"{words} {where}\n{quoted}"


def _exception_message(what: str) -> str:
    """An exception's own words, without the stack or the folders in which torch was built."""
    what = re.split(r"\s*Exception raised from |\nframe #0", what)[0]
    what = re.sub(r'ASSERT FAILED at "?[^"\n]*?([^/"\n]+?)"?:\d+', r"ASSERT FAILED at \1", what)
    what = re.sub(r"^\[enforce fail at [^\]]*\][ .]*", "", what)
    what = re.sub(r"^Accessing empty ModuleHolder$", rf"\g<0>. {_EMPTY_HOLDER}", what.strip())
    return shorten(what, 8000)


def _ending(status: int) -> str:
    if status > 0:
        return f"the program exited with status {status}"
    name = signal.Signals(-status).name if -status in set(signal.Signals) else f"signal {-status}"
    cause = _CRASHES.get({"SIGBUS": "SIGSEGV", "SIGTRAP": "SIGILL"}.get(name, name))
    return f"the program crashed ({name})" + (f": {cause}" if cause else "")
