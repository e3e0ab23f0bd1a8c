"""Tab and Shift-Tab in a `%%cpp` cell. Clang answers, from the prelude if that is built."""

import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from IPython.core.error import UsageError

from . import cells, foundation, tensors, toolchain
from .build import SEARCHED
from .cache import Cache
from .errors import CppError
from .program import Piece, assemble
from .syntax import Source

_MARK = "TorchbookCursor"
_CLOSERS = {"(": ")", "[": "]", "{": ";}"}
_MOST_SECONDS = 5
_OFFER = re.compile(r"^COMPLETION: (\w+)(?: \((.*?)\))? : (.*)", re.MULTILINE)
_HIDDEN = re.compile(r"_|Pattern$|TORCHBOOK_|torchbook_")  # reserved, a snippet, or our own


@dataclass(frozen=True)
class Cursor:
    code: str  # the whole cell
    at: int
    body: int  # where the C++ begins
    options: str
    variables: Mapping[str, Any]

    def complete(self) -> dict[str, Any]:
        """Names; or after an opening bracket, each overload as a comment, which is safe to pick."""
        start = self._word(self.at).start
        if self.code.endswith("(", 0, self.at):
            offers = {f"/* {shown} */": "" for shown in self._overloads(self.at)}
        else:
            offers = dict(reversed(self._offers(self.at)))
        typed = [
            {"start": start, "end": self.at, "text": name, "signature": shown}
            | {"type": "function" if "(" in shown + name else "instance"}
            for name, shown in sorted(offers.items())
        ]
        reply = {"matches": sorted(offers), "cursor_start": start, "cursor_end": self.at}
        return reply | {"metadata": {"_jupyter_types_experimental": typed}}

    def inspect(self) -> dict[str, Any]:
        """The declarations of the name at the cursor, or else of the call that it is inside."""
        end = self._word(self.at).stop
        is_called = self.code.startswith("(", end)
        found = self._overloads(end + 1) if is_called else self._declarations(end)
        text = "\n".join(dict.fromkeys(found or self._overloads(self.at)))
        return {"found": bool(text), "data": {"text/plain": text} if text else {}, "metadata": {}}

    def _word(self, at: int) -> slice:
        return next(slice(*w.span()) for w in re.finditer(r"\w*", self.code) if w.end() >= at)

    def _offers(self, at: int) -> list[tuple[str, str]]:
        """Each name that may be completed there, with its declaration."""
        return [
            (name, _readable(shown))
            for name, notes, shown in _OFFER.findall(self._ask(at))
            if not (_HIDDEN.match(name) or "__" in name or re.search("Inaccessible|Hidden", notes))
        ]

    def _declarations(self, end: int) -> list[str]:
        word = self.code[self._word(end)]
        return [shown for name, shown in self._offers(end) if name == word] if word else []

    def _overloads(self, at: int) -> list[str]:
        """Clang's list for a call leaves out optional parameters, so the name is tried first."""
        if not (opened := _opened(self.code[self.body : at])):
            return []
        named = [shown for shown in self._declarations(self.body + opened[-1]) if "(" in shown]
        return named or list(map(_readable, re.findall(r"(?m)^OVERLOAD: (.*)", self._ask(at))))

    def _ask(self, at: int) -> str:
        """What clang says of that place. Nothing, if it cannot answer at once."""
        with suppress(CppError, UsageError, ValueError, OSError, subprocess.TimeoutExpired):
            tools = toolchain.find()
            if tools.is_clang and (prelude := foundation.find_prelude(tools, Cache.configured())):
                before, after = self._program(at).split(_MARK, 1)
                lines = before.encode().split(b"\n")
                place = f"-code-completion-at=-:{len(lines)}:{len(lines[-1]) + 1}"
                command = [*tools.compile, *prelude.flags, *SEARCHED, "-fsyntax-only", "-w"]
                command += ["-fno-spell-checking", "-Xclang", place, "-xc++", "-"]
                text = (before + after).encode()
                asked = subprocess.run(
                    command, input=text, capture_output=True, timeout=_MOST_SECONDS
                )
                return asked.stdout.decode(errors="replace")
        return ""

    def _program(self, at: int) -> str:
        """The cell's program with a mark at that place. What the cell leaves open is closed."""
        before, after = self.code[self.body : at] + _MARK, self.code[at:]
        closers = "".join(_CLOSERS[before[offset]] for offset in reversed(_opened(before)))
        if _opened(before + after):
            after = closers
        elif not after.partition("\n")[0].strip() and not closers.startswith((")", "]")):
            after = ";" + after
        used = re.findall(r"--use[ =]+(\w+)", self.options)
        inputs = {
            name: tensors.cpp_type(self.variables.get(name))
            for name in re.findall(r" (?:-i *|--input[ =]+)(\w+)", self.options)
        }
        cell = Piece("cell", f"{before}{after}\n;")
        return assemble(cell, cells.resolve(used), inputs).text


def _opened(text: str) -> list[int]:
    """The offsets of the brackets that are not closed."""
    opened: list[int] = []
    for bracket in re.finditer(r"[][(){}]", Source(text).code):
        opened = opened[:-1] if bracket[0] in ")]}" else [*opened, bracket.start()]
    return opened


def _readable(declaration: str) -> str:
    """Without clang's marks for the result, a parameter and optional parameters."""
    declaration = re.sub(r"^\[#(.*?)#\]", r"\1 ", declaration)
    return re.sub(r"[\[<{]#|#[\]>}]", "", declaration).strip()
