"""A control that moves through a cell's statements, with the picture of its variables after each.

It is radio buttons and a style sheet, so it needs no kernel and no script. JupyterLab removes the
sheet and the drawings from a notebook that it does not trust, which leaves every step as text.
It also removes `data-steps`, so that the sheet of another stepper on the page does not apply.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple

from ...diagnostics.report import Report
from ...diagnostics.watch import WatchReport
from ...diagnostics.watch.changes import Read, Reader, Reading
from ...diagnostics.watch.holders import Survey
from ...diagnostics.watch.summary import HEADER, Summary
from ...support.wording import listed, quoted
from .diagram import Marks
from .holders import Block, blocks
from .picture import BLUE, MONO, RED, Picture, inline, listing, paragraph, stack, table
from .show import MOST_BLOCKS, claim, draw_blocks

_MOST_LINES, _MOST_NAMES = 16, 6
# The numbers fill as many rows as they need. All the steps lie in one cell, in a row after those.
_STYLE = f"""<style>
[data-steps] {{ display:grid; position:relative; max-height:none !important;
  padding-left:150px; grid-template-columns:repeat(auto-fill,30px) }}
[data-steps] > label {{ display:block !important; margin:0 0 2px; cursor:pointer;
  user-select:none; font:12px/26px {MONO}; text-align:center }}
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
[data-steps] > div {{ grid-area:999/1/auto/-1; margin-left:-150px; min-width:0; visibility:hidden }}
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
    reading: Reading
    values: list[complex]  # that are drawn of its block


@dataclass(frozen=True)
class _Step:
    lines: range  # empty before the first statement
    changes: list[str]
    picture: Picture
    unchanged: str  # what to say if the picture is that of the step before


class Stepper:
    def __init__(self, source: str, first_line: int) -> None:
        self.lines = dict(enumerate(source.rstrip().split("\n"), first_line))
        self.steps: list[_Step] = []
        self._held: dict[str, _Held] = {}
        self._read = Reader()

    def add(
        self,
        lines: range,
        variables: Mapping[str, Any],
        skipped: bool = False,
        identify: Callable[[Any], Hashable] = id,
        read: Read | None = None,
    ) -> None:
        """Draw `variables` as they are after `lines`. `skipped` says that steps were left out.

        `identify` and `read` are given for tensors that stand for those of another process.
        """
        survey = Survey(variables)
        found = blocks(survey.names)
        before, self._held = self._held, {}
        marks, changed = Marks(), defaultdict[str, list[str]](list)
        for block in found:
            values = block.values()
            for view in block.views:
                now = _Held(identify(view.value), (read or self._read)(view.value), values)
                for name in (name.path for name in view.names):
                    self._held[name] = now
                    was = before.get(name) or before.get(_plain(name))
                    if lines and (words := _change(name, was, now, block, marks)):
                        changed[words].append(name)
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
        nothing = paragraph(claim("There are no tensors.", survey))
        picture = draw_blocks(survey, found, marks) if found else nothing
        is_program = len(found) > MOST_BLOCKS or any(
            h.path not in variables for h in survey.holders
        )
        touched = {_variable(name) for names in changed.values() for name in names}
        if is_program and not touched.isdisjoint(map(_variable, before)):
            picture = stack(_summary(survey, before, self._held), picture)
        unchanged = claim("Nothing in the picture has changed.", survey)
        self.steps.append(_Step(lines, changes, picture, unchanged))

    def picture(self) -> Picture:
        html, text, shown = [], [], ""
        for number, step in enumerate(self.steps, 1):
            heading = f"Step {number} of {len(self.steps)}, {_place(step.lines)}."
            changes = " ".join(step.changes)
            if step.picture.text == shown and not changes:
                changes = step.unchanged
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
        opening = '<form data-steps autocomplete="off" style="max-height:40em;overflow:auto">'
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


def _summary(survey: Survey, *moments: dict[str, _Held]) -> Picture:
    """What `tb.watch` would say of the step."""
    before, after = ({name: held.reading for name, held in each.items()} for each in moments)
    report, summary = WatchReport(), Summary(survey, before, after)
    if split := [_plain(path) for path in after if path.endswith(" (member)")]:
        summary.notes.append(f"the member is not the registered tensor in {quoted(split)}.")
    report.fill(summary)
    return Picture(
        table(HEADER, report.rows).html + listing(Report.__repr__(report)).html, str(report)
    )


def _change(name: str, before: _Held | None, now: _Held, block: Block, marks: Marks) -> str:
    """What has happened to a name, if anything. That is also added to `marks`."""
    if before is None or before.identity != now.identity:
        marks.names.add(name)
        return "Now another tensor object" if before else "New"
    if now.reading.place != before.reading.place:
        marks.names.add(name)
        return "The same object, over other elements"
    if now.reading == before.reading:
        return ""
    pairs = enumerate(zip(before.values, now.values, strict=False))
    old = {at: was for at, (was, value) in pairs if repr(was) != repr(value)}
    marks.cells[block.allocation] = set(old)
    marks.overwritten += old.values()
    return "Values written"


def _variable(name: str) -> str:
    return re.split(r"[.\[]", name, maxsplit=1)[0]


def _plain(name: str) -> str:
    """Without the remark that a C++ name can gain in a step."""
    return re.sub(r" \((member|registered|unregistered|memory freed)\)", "", name)


def _place(lines: range) -> str:
    if not lines:
        return "before the first line"
    return f"after line {lines[0]}" if len(lines) == 1 else f"after lines {lines[0]}-{lines[-1]}"
