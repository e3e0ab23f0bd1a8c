"""A page of a file's bytes, coloured by what they are for."""

import bisect
import itertools
from html import escape

from torchbook.lab.kit import AMBER, BLUE, GREY, MONO, Picture, paragraph, stack

from .files import Part

_COLOURS = {"values": BLUE, "description": AMBER, "packaging": GREY}
_COLUMNS, _ROWS = 16, 10


def hexdump(data: bytes, parts: list[Part], chosen: int) -> Picture:
    starts = [part.start for part in parts]
    owners = [parts[bisect.bisect_right(starts, at) - 1] for at in range(len(data))]
    roles = [part.role for part in owners]
    return stack(
        _overview(roles, chosen),
        _page(data, owners, chosen),
        paragraph(f"Byte {chosen} belongs to {owners[chosen].meaning}."),
    )


def _overview(roles: list[str], chosen: int) -> Picture:
    """The whole file as one bar, with a mark at the chosen byte."""
    bar = "".join(
        f'<div style="flex:{len(list(run))};background:{_COLOURS[role]}99"></div>'
        for role, run in itertools.groupby(roles)
    )
    place = f"left:{100 * (chosen + 0.5) / len(roles):.1f}%;top:-4px;bottom:-4px"
    mark = f'<div style="position:absolute;{place};border-left:2px solid"></div>'
    counts = {role: f"{roles.count(role):,} of {role}" for role in _COLOURS}
    key = ", ".join(
        f'<span style="background:{_COLOURS[role]}55;padding:0 4px">{count}</span>'
        for role, count in counts.items()
    )
    opening = f"{len(roles):,} bytes: "
    frame = "position:relative;display:flex;height:14px;max-width:620px;margin:10px 0"
    return Picture(
        f'<div>{opening}{key}</div><div style="{frame}">{bar}{mark}</div>',
        opening + ", ".join(counts.values()),
    )


def _page(data: bytes, owners: list[Part], chosen: int) -> Picture:
    def marked(at: int, text: str) -> str:
        strength = "88" if owners[at] is owners[chosen] else "33"
        outline = ";outline:2px solid;position:relative" if at == chosen else ""
        colour = _COLOURS[owners[at].role] + strength
        return f'<span style="background:{colour}{outline}">{escape(text)}</span>'

    first = chosen - chosen % (_COLUMNS * _ROWS)
    html, text = [], []
    for start in range(first, min(first + _COLUMNS * _ROWS, len(data)), _COLUMNS):
        row = range(start, min(start + _COLUMNS, len(data)))
        digits = [f"{data[at]:02x}" for at in row]
        letters = [chr(data[at]) if 32 <= data[at] < 127 else "." for at in row]
        gap = "   " * (_COLUMNS - len(row))
        text.append(f"{start:>4}  {' '.join(digits)}{gap}  {''.join(letters)}")
        left, right = " ".join(map(marked, row, digits)), "".join(map(marked, row, letters))
        html.append(f"{start:>4}  {left}{gap}  {right}")
    style = f"font-family:{MONO};font-size:13px;line-height:1.5;color:inherit;background:none"
    lines = "\n".join(html)
    return Picture(f'<pre style="{style};padding:2px">{lines}</pre>', "\n".join(text))
