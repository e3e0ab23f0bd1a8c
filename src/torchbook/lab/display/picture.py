"""A picture is HTML together with text that says the same."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

# Distinct under the common kinds of colour blindness, and of a lightness that suits both themes.
BLUE, GREEN, PINK, VIOLET, SKY = "#2f86cf", "#0fa07a", "#cc79a7", "#8d7be0", "#56b4e9"
AMBER, RED, GREY = "#e69f00", "#dc5f1e", "#8a8f98"  # in a diagram, amber means "shared"
SERIES = (BLUE, AMBER, GREEN, PINK, VIOLET, RED, SKY, GREY)
MONO = "var(--jp-code-font-family,monospace)"
SANS = "var(--jp-content-font-family,sans-serif)"


@dataclass(frozen=True, repr=False)
class Picture:
    html: str
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return (
            '<div class="torchbook tex2jax_ignore mathjax_ignore" style="line-height:1.5;'
            f'color:var(--jp-content-font-color1,inherit);font-family:{SANS}">{self.html}</div>'
        )


def inline(text: str) -> str:
    """`text` as HTML. Backticks mark code; nothing else in it has any effect."""
    code = f'<code style="font-family:{MONO};font-size:.93em;background:#8882;padding:0 3px">'
    return re.sub(r"`([^`\n]+)`", rf"{code}\1</code>", escape(text))


def paragraph(text: str) -> Picture:
    return Picture(f'<div style="margin:6px 0;white-space:pre-wrap">{inline(text)}</div>', text)


def listing(code: str) -> Picture:
    style = (
        "margin:8px 0;padding:8px 12px;border-radius:6px;background:#8881;color:inherit;"
        f"font-family:{MONO};font-size:13px;line-height:1.45;white-space:pre-wrap"
    )
    return Picture(f'<pre style="{style}">{escape(code)}</pre>', code)


def stack(*pictures: Picture) -> Picture:
    return Picture("".join(p.html for p in pictures), "\n".join(p.text for p in pictures))


def folded(summary: str, *body: Picture) -> Picture:
    content = stack(*body)
    opening = f'<summary style="cursor:pointer">{inline(summary)}</summary>'
    return Picture(f"<details>{opening}{content.html}</details>", content.text)


def link(text: str, target: str) -> Picture:
    if "google.colab" in sys.modules:  # where a notebook has no neighbours to link to
        return Picture(escape(text), text)
    return Picture(f'<a href="{escape(target)}">{escape(text)}</a>', text)


def card(colour: str, heading: str, *body: Picture) -> Picture:
    content = stack(Picture(f"<b>{inline(heading)}</b>", heading), *body)
    style = (
        f"border-left:4px solid {colour};background:{colour}17;border-radius:0 6px 6px 0;"
        "padding:8px 14px;max-width:60em"
    )
    return Picture(f'<div style="{style}">{content.html}</div>', content.text)


def table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Picture:
    grid = [header, *rows]  # a cell is a picture, or anything to be shown as text
    lines = [[str(cell) for cell in row] for row in grid]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    text = "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

    def row(tag: str, cells: Sequence[Any]) -> str:
        opening = f'<{tag} style="text-align:left;padding:4px 12px">'
        shown = [cell.html if isinstance(cell, Picture) else inline(str(cell)) for cell in cells]
        return "<tr>" + "".join(f"{opening}{html}</{tag}>" for html in shown) + "</tr>"

    head, body = row("th", header), "".join(row("td", cells) for cells in grid[1:])
    opening = '<table style="margin:4px 0;font-size:13px;table-layout:auto">'
    return Picture(f"{opening}<thead>{head}</thead><tbody>{body}</tbody></table>", text)
