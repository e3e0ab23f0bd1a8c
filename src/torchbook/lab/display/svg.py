"""The few SVG shapes that the diagrams are made of."""

from html import escape

from .picture import MONO, SANS

CHAR = 7.3  # the width of a character of 12 px code


def drawing(width: float, height: float, shapes: list[str], description: str) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height:g}" '
        f'width="{width:g}" role="img" aria-label="{escape(description)}" fill="currentColor" '
        f'style="max-width:100%;height:auto;display:block;font-family:{MONO}">'
        f"{''.join(shapes)}</svg>"
    )


def box(
    x: float,
    y: float,
    width: float,
    height: float,
    colour: str,
    fill: float = 0.15,
    line: float = 1,
    radius: float = 4,
) -> str:
    return (
        f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" rx="{radius:g}" '
        f'fill="{colour}" fill-opacity="{fill:g}" stroke="{colour}" stroke-width="{line:g}"/>'
    )


def tag(x: float, y: float, width: float, height: float, colour: str) -> str:
    """A box with a point on top, towards what it marks."""
    side = width / 2 - 5
    return (
        f'<path d="M{x:g} {y:g}h{side:g}l5 -5l5 5h{side:g}v{height:g}h{-width:g}z" '
        f'fill="{colour}" fill-opacity=".3" stroke="{colour}" stroke-linejoin="round"/>'
    )


def label(
    x: float,
    y: float,
    text: str,
    size: float = 12,
    anchor: str = "start",
    faint: bool = False,
    bold: bool = False,
    code: bool = True,
) -> str:
    """Text whose vertical middle is at `y`."""
    extras = ' opacity=".72"' if faint else ""
    if bold:
        extras += ' font-weight="600"'
    if anchor != "start":
        extras += f' text-anchor="{anchor}"'
    if not code:
        extras += f' style="font-family:{SANS}"'
    place = f'x="{x:g}" y="{y + size * 0.35:g}" font-size="{size:g}"'
    return f"<text {place}{extras}>{escape(text)}</text>"


def arrow(x: float, y: float, to_x: float, to_y: float, colour: str) -> str:
    """A curve that leaves and arrives heading right."""
    middle, end = (x + to_x) / 2, to_x - 6
    return (
        f'<path d="M{x:g} {y:g}C{middle:g} {y:g} {middle - 6:g} {to_y:g} {end:g} {to_y:g}" '
        f'fill="none" stroke="{colour}" stroke-width="1.5"/>'
        f'<path d="M{to_x:g} {to_y:g}l-7 -4v8z" fill="{colour}"/>'
    )


def loop(x: float, y: float, to_y: float, colour: str) -> str:
    """A dashed curve that leaves heading right and comes back to the same `x`."""
    return (
        f'<path d="M{x:g} {y:g}C{x + 30:g} {y:g} {x + 32:g} {to_y:g} {x + 6:g} {to_y:g}" '
        f'fill="none" stroke="{colour}" stroke-width="1.5" stroke-dasharray="4 3"/>'
        f'<path d="M{x:g} {to_y:g}l7 -4v8z" fill="{colour}"/>'
    )
