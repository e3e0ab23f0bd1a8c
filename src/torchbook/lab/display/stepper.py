"""A control that moves through a cell's statements, with the picture of its variables after each.

It is radio buttons and a style sheet, so it needs no kernel and no script. JupyterLab removes the
sheet and the drawings from a notebook that it does not trust, which leaves every step as text.
It also removes `data-steps`, so that the sheet of another stepper on the page does not apply.
"""

import ctypes
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple

from ...memory import regions
from ...support.wording import listed
from .diagram import Marks
from .holders import MOST_CELLS, Block, View, blocks
from .picture import BLUE, MONO, RED, Picture, inline, paragraph
from .show import draw

Identify = Callable[[Any], tuple[Hashable, int]]  # the object, and the address of its first element
_MOST_LINES, _MOST_NAMES = 16, 6
_WRITTEN = "Values written"
_STYLE = f"""<style>
[data-steps] {{ display:grid; position:relative; max-height:none !important;
  grid-template-columns:150px repeat(var(--steps),minmax(0,28px)) minmax(0,1fr) }}
[data-steps] > label {{ display:block !important; grid-row:1; margin:0; cursor:pointer;
  user-select:none; font:12px/26px {MONO}; text-align:center }}
[data-steps]::before {{ content:""; grid-area:1/1 }}
[data-steps] input {{ position:absolute; opacity:0; pointer-events:none }}
[data-steps] label > i {{ display:block; margin-right:2px; overflow:hidden; font-style:normal;
  border-radius:5px; background:#8882 }}
[data-steps] :checked + i {{ background:{BLUE}; color:#fff }}
[data-steps] :focus-visible + i {{ box-shadow:inset 0 0 0 2px currentColor }}
[data-steps] label > b {{ display:none; position:absolute; top:0; left:0; width:68px;
  border-radius:5px; background:{BLUE}44 }}
[data-steps] label > b + b {{ left:72px }}
[data-steps] label:has(+ div + label :checked) > b:first-of-type,
[data-steps] label:has(:checked) + div + label > b + b {{ display:block }}
[data-steps] > div {{ grid-area:2/1/3/-1; min-width:0; visibility:hidden }}
[data-steps] > label:has(:checked) + div {{ visibility:visible }}
[data-steps] .tb-drawn {{ display:block !important }}
[data-steps] .tb-said {{ display:none !important }}
</style>"""
_STEP = (
    '<label style="display:none"><input type="radio" name="step" aria-label="{heading}"{checked} '
    'data-lm-suppress-shortcuts="true">'  # or JupyterLab would take the arrow keys
    "<i>{number}</i><b>‹ Back</b><b>Next ›</b></label>"
    '<div><div class="tb-drawn" style="display:none">{listing}</div>'
    '<div style="margin:6px 0"><b>{heading}</b> {changes}</div>'
    '<div class="tb-drawn" style="display:none">{picture}</div>'
    '<pre class="tb-said">{said}</pre></div>'
)


class _Held(NamedTuple):
    """What one name leads to. It keeps nothing alive."""

    identity: Hashable
    layout: Hashable
    checksum: int  # of the block
    cells: list[bytes]  # of a short block


@dataclass(frozen=True)
class _Step:
    lines: range  # empty before the first statement
    changes: list[str]
    picture: Picture


class Stepper:
    def __init__(self, source: str, first_line: int) -> None:
        self.lines = dict(enumerate(source.rstrip().split("\n"), first_line))
        self.steps: list[_Step] = []
        self._held: dict[str, _Held] = {}

    def add(
        self,
        lines: range,
        variables: Mapping[str, Any],
        skipped: bool = False,
        identify: Identify = lambda value: (id(value), regions(value)[0].address),
    ) -> None:
        """Draw `variables` as they are after `lines`. `skipped` says that steps were left out."""
        found = blocks(variables)
        before, self._held = self._held, {}
        marks, changed = Marks(), defaultdict[str, list[str]](list)
        for block in found:
            checksum, cells = _contents(block)
            for view in block.views:
                identity, address = identify(view.value) if view.count else (None, 0)
                layout = address, view.region.shape, view.region.strides
                now = _Held(identity, layout, checksum, cells)
                for name in map(str, view.names):
                    self._held[name] = now
                    was = before.get(name) or before.get(_plain(name))
                    if lines and (words := _change(was, now, view, block, marks)):
                        changed[words].append(name)
                    if lines and (was is None or was[:2] != now[:2]):
                        marks.names.add(name)
        remaining = set(map(_plain, self._held))
        changed["Gone"] = [name for name in before if _plain(name) not in remaining]
        changes = [
            f"{words}: {listed(names, _MOST_NAMES, '`{}`'.format, last=', ')}."
            for words, names in changed.items()
            if names
        ]
        if skipped:
            changes.insert(0, "Some passes of a loop are left out before this step.")
        last = self.steps[-1].lines if self.steps else range(0)
        if not changes and last and last != lines and set(last) <= set(lines):
            return  # the end of a loop or a block, whose statements have said it all
        holders = {name.holder for block in found for view in block.views for name in view.names}
        named = {name: value for name, value in variables.items() if name in holders}
        picture = draw(named, marks=marks) if named else paragraph("There are no tensors.")
        self.steps.append(_Step(lines, changes, picture))

    def picture(self) -> Picture:
        html, text, shown = [], [], ""
        for number, step in enumerate(self.steps, 1):
            heading = f"Step {number} of {len(self.steps)}, {_place(step.lines)}."
            changes = " ".join(step.changes)
            if step.picture.text == shown and not changes:
                changes = "Nothing in the picture has changed."
            said = [f"{at:>5} | {self.lines[at]}" for at in step.lines]
            said += [step.picture.text] if step.picture.text != shown else []
            shown = step.picture.text
            text += [f"{heading} {changes}".rstrip(), *said]
            html.append(
                _STEP.format(
                    number=number,
                    checked=" checked" if number == 1 else "",
                    heading=heading,
                    changes=inline(changes),
                    listing=self._listing(step.lines),
                    picture=step.picture.html,
                    said=escape("\n".join(said)),
                )
            )
        # Radio buttons are grouped within their form, so any number of steppers can share a page.
        style = f"--steps:{len(self.steps)};max-height:40em;overflow:auto"
        opening = f'<form data-steps autocomplete="off" style="{style}">'
        return Picture(f"{_STYLE}{opening}{''.join(html)}</form>", "\n".join(text))

    def _listing(self, marked: range) -> str:
        """The cell, or as much of a long one as lies around the marked lines."""
        first, last = min(self.lines), max(self.lines)
        top = max(first, min(marked.start - _MOST_LINES // 3, last + 1 - _MOST_LINES))
        rows = []
        for at in range(top, min(top + _MOST_LINES, last + 1)):
            mark = f'style="background:{RED}2b;box-shadow:inset 3px 0 {RED}"'
            look = mark if at in marked else 'class="tb-unmarked"'
            number = f'<span style="opacity:.55">{at:>3}  </span>'
            rows.append(f"<div {look}>{number}{escape(self.lines[at])}</div>")
        style = f"margin:8px 0;padding:6px 0;background:#8881;font:13px/1.45 {MONO}"
        return f'<div style="{style};white-space:pre-wrap">{"".join(rows)}</div>'


def _contents(block: Block) -> tuple[int, list[bytes]]:
    start, stop = block.allocation.start, block.allocation.stop
    if block.allocation.space != "cpu":
        return 0, []
    memory = memoryview((ctypes.c_char * (stop - start)).from_address(start))
    starts = range(0, stop - start, block.itemsize) if block.length <= MOST_CELLS else ()
    return zlib.crc32(memory), [bytes(memory[at : at + block.itemsize]) for at in starts]


def _change(before: _Held | None, now: _Held, view: View, block: Block, marks: Marks) -> str:
    """What has happened to a name, if anything. Memory that was written is added to `marks`."""
    if before is None:
        return "New"
    if now.identity != before.identity:
        return "Now another tensor object"
    if now.layout != before.layout:
        return "The same object, over other elements"
    if now.checksum == before.checksum or len(now.cells) != len(before.cells):
        return ""
    written = {at for at, cell in enumerate(now.cells) if cell != before.cells[at]}
    marks.cells[block.allocation] = written
    if not now.cells:  # of a long block, only the whole is compared
        return _WRITTEN if view.count == block.length else "Written somewhere in the block of"
    covered = block.covered(view.region)
    return _WRITTEN if any(covered[at] for at in written) else ""


def _plain(name: str) -> str:
    """Without the remark that a C++ name can gain in a step."""
    return re.sub(r" \((member|registered|unregistered|memory freed)\)", "", name)


def _place(lines: range) -> str:
    if not lines:
        return "before the first line"
    return f"after line {lines[0]}" if len(lines) == 1 else f"after lines {lines[0]}-{lines[-1]}"
