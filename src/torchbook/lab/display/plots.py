"""Matplotlib figures that take their ink from the page, so that they suit either theme.

with figure() as (fig, axes):
    axes.plot(losses)
    axes.set(xlabel="step", ylabel="loss")
    return picture(fig, "The loss falls from 2.3 to 0.1.")
"""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from .picture import SERIES, Picture

INK = "#010203"  # stands for the page's text colour
_STYLE: dict[Any, Any] = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "grid.color"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], INK),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    "axes.prop_cycle": cycler("color", SERIES),
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titley": 1.0,
    "grid.alpha": 0.12,
    "font.size": 9,
    "lines.linewidth": 1.8,
    "svg.fonttype": "none",
    "svg.hashsalt": "torchbook",
}


@contextmanager
def figure(
    columns: int = 1, width: float = 8, height: float = 2.8, **options: Any
) -> Iterator[tuple[Figure, Any]]:
    """A figure and its axes, side by side. Margins are fixed, as fitting them is slow."""
    with matplotlib.rc_context(_STYLE):
        fig = Figure(figsize=(width, height))
        margins = {"left": 0.7 / width, "right": 1 - 0.15 / width, "wspace": 0.3}
        fig.subplots_adjust(bottom=0.5 / height, top=1 - 0.3 / height, **margins)
        yield fig, fig.subplots(1, columns, **options)


def picture(fig: Figure, text: str) -> Picture:
    """`text` says what the figure shows. The tests compare it, and not the drawing."""
    drawn = io.StringIO()
    fig.savefig(drawn, format="svg", transparent=True)
    svg = drawn.getvalue().partition("<svg")[2].replace(INK, "currentColor")
    svg = re.sub(r"<(metadata|style)\b.*?</\1>", "", svg, flags=re.DOTALL)
    svg = re.sub(r"'DejaVu Sans'[^;\"]*", "sans-serif", svg)
    svg = re.sub(r' d="[^"]*"', lambda path: re.sub(r"(\.\d)\d+", r"\1", path[0]), svg)
    style = "max-width:100%;height:auto;stroke-linejoin:round"
    opening = f'<svg class="plot" role="img" aria-label="{escape(text)}" style="{style}"'
    return Picture(opening + re.sub(r"\s+", " ", svg), text)
