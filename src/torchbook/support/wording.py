"""Counts and lists for messages, cut short so that no message grows with its input."""

from collections.abc import Callable, Iterable, Sequence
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


def quoted(names: Sequence[str]) -> str:
    """`listed`, with each name in backticks."""
    return listed(names, 4, "`{}`".format)


def by_submodule(keys: Sequence[str], among: Iterable[str]) -> dict[str, list[str]]:
    """`keys` under the outermost prefix, such as `encoder.`, of which they are all that `among`
    has. A key with no such prefix stands for itself."""

    def prefixes(key: str) -> list[str]:
        return [key[: at + 1] for at, letter in enumerate(key) if letter == "."]

    mixed = {prefix for key in set(among) - set(keys) for prefix in prefixes(key)}
    groups: dict[str, list[str]] = {}
    for key in keys:
        groups.setdefault(next((p for p in prefixes(key) if p not in mixed), key), []).append(key)
    return groups


def grouped(keys: Sequence[str], among: Iterable[str], form: str = "`{}`", most: int = 8) -> str:
    """`listed`, with a whole submodule of more than two keys as one item: `encoder.* (all 12)`."""
    if len(keys) <= 2:
        return listed(keys, form=form.format)
    words: list[str] = []
    for prefix, group in by_submodule(keys, among).items():
        whole = [f"{form.format(prefix + '*')} (all {len(group):,})"]
        words += whole if len(group) > 2 else map(form.format, group)
    return listed(words, most)


def first_lines(lines: Sequence[str], most: int, where: str = "") -> list[str]:
    """The first `most` lines, then one that counts the rest and ends in `where`."""
    if len(lines) <= most:
        return list(lines)
    return [*lines[:most], f"... {and_more(len(lines) - most)}{where}"]
