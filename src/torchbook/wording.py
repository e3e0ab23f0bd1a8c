"""Counts and lists for messages, cut short so that no message grows with its input."""

from collections.abc import Callable, Sequence
from typing import Any


def counted(number: int, noun: str) -> str:
    """`1 epoch`, `1,200 epochs`."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def and_more(count: int) -> str:
    return f"and {count:,} more"


def listed(
    items: Sequence[Any],
    most: int = 5,
    form: Callable[[Any], str] = str,
    total: int | None = None,
    last: str = " and ",
) -> str:
    """`a, b and c`, or `a, b and 7 more`. Give `total` if `items` is only the start of the list."""
    words = [form(item) for item in items[:most]]
    if hidden := (len(items) if total is None else total) - len(words):
        return f"{', '.join(words)} {and_more(hidden)}"
    return ", ".join(words[:-1]) + last + words[-1] if len(words) > 1 else "".join(words)


def quoted(names: Sequence[str], most: int = 4) -> str:
    """`listed`, with each name in backticks."""
    return listed(names, most, "`{}`".format)


def first_lines(lines: Sequence[str], most: int, where: str = "") -> list[str]:
    """The first `most` lines, then one that counts the rest and ends in `where`."""
    if len(lines) <= most:
        return list(lines)
    return [*lines[:most], f"... {and_more(len(lines) - most)}{where}"]
