"""A running cell's output in the notebook. The start of each stream is printed as it comes, and
the rest goes into a box of bounded height, which keeps the end."""

import re
import sys
import time
from html import escape
from typing import Any

from IPython import get_ipython
from IPython.display import display

from ..display.picture import MONO, RED, Picture, paragraph, stack
from ..display.stepper import Stepper
from .facts import Facts
from .watching import Listener, without_overwritten

_PRINTED_LINES, _PRINTED_CHARACTERS = 24, 3000
_BOXED_LINES, _BOXED_CHARACTERS = 476, 47_000
_MOST_WARNINGS = 5


class Echo(Listener):
    def __init__(self, stepper: Stepper, own: str) -> None:
        """Warnings are shown for the piece whose places start with `own`."""
        self.stepper, self.own = stepper, own
        self.streams = {name: _Stream(name) for name in ("stdout", "stderr")}
        self.flushed = 0.0

    def warn(self, warnings: list[str]) -> None:
        for warning in [w for w in warnings if w.startswith(self.own)][:_MOST_WARNINGS]:
            print(warning, file=sys.stderr, flush=True)

    def write(self, stream: str, text: str) -> None:
        for name, other in self.streams.items():
            if text and name != stream and not other.rest:
                other.flush()  # which keeps the order of the two
        self.streams[stream].waiting += text
        if time.monotonic() - self.flushed > 0.2:
            self.flush()

    def show(self, picture: Picture) -> None:
        self.flush()
        display(picture)

    def step(self, facts: Facts) -> None:
        lines = range(max(facts.first_line, 0), facts.last_line + 1)
        self.stepper.add(lines, facts.named, facts.skipped, facts.identify, facts.read)

    def flush(self, is_last: bool = False) -> None:
        for stream in self.streams.values():
            stream.flush(is_last)
        self.flushed = time.monotonic()


class _Stream:
    def __init__(self, name: str) -> None:
        self.name = name
        self.waiting = self.printed = self.rest = ""
        self.left_out = 0  # lines
        self.is_cut = False
        self.box: Any = None

    def flush(self, is_last: bool = False) -> None:
        text, self.waiting = without_overwritten(self.waiting), ""
        if text and not self.rest:
            text = self._print(text)
        if text:
            whole = without_overwritten(self.rest + text)
            self.rest = "\n".join(whole[-_BOXED_CHARACTERS:].split("\n")[-_BOXED_LINES:])
            self.left_out += whole.count("\n") - self.rest.count("\n")
            self.is_cut = self.is_cut or self.rest != whole
        # A terminal cannot redraw the box, so there it comes once, at the end.
        if self.rest and (text if hasattr(get_ipython(), "kernel") else is_last):
            if self.box:
                self.box.update(self._picture())
            else:
                self.box = display(self._picture(), display_id=True)

    def _print(self, text: str) -> str:
        """Print as much as there is room for, and return the remainder."""
        size = 0
        for line in re.findall(r"[^\n]*\n?", text):
            after = without_overwritten(self.printed + line)
            if self.printed.count("\n") >= _PRINTED_LINES or len(after) > _PRINTED_CHARACTERS:
                size += 0 if self.printed else _PRINTED_CHARACTERS
                break
            self.printed, size = after, size + len(line)
        print(text[:size], end="", file=getattr(sys, self.name), flush=True)
        return text[size:]

    def _picture(self) -> Picture:
        text = self.rest.replace("\r", "").rstrip("\n")
        tint = RED if self.name == "stderr" else "#888888"
        # A reversed column starts scrolled to its end.
        outer = (
            "display:flex;flex-direction:column-reverse;max-height:14em;overflow:auto;"
            f"border:1px solid {tint}66;background:{tint}14;padding:4px 8px"
        )
        inner = f"margin:0;flex:none;font:13px/1.3 {MONO};white-space:pre-wrap;background:none"
        box = Picture(f'<div style="{outer}"><pre style="{inner}">{escape(text)}</pre></div>', text)
        gap = f"[{self.left_out:,} lines are left out]" if self.left_out else "[text is left out]"
        return stack(paragraph(gap), box) if self.is_cut else box
