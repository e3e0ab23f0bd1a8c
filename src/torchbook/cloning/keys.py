"""Why two sets of keys, or two shapes, do not match."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

_WRAPPERS = {"module.": "DataParallel or DistributedDataParallel", "_orig_mod.": "torch.compile"}


class Match(NamedTuple):
    renamed: dict[str, dict[str, str]]  # for each prefix, our keys and theirs that differ by it
    missing: list[str]  # ours alone
    unexpected: list[str]  # theirs alone
    roots: tuple[str, str] = ("", "")  # the prefix under which one side holds the other's keys


def match_keys(ours: Collection[str], theirs: Collection[str]) -> Match:
    """Pair the keys that differ by a wrapper's prefix at any depth, or by one common prefix."""
    missing = [key for key in ours if key not in theirs]
    unexpected = [key for key in theirs if key not in ours]
    by_bare: dict[str, tuple[list[str], list[str]]] = {}
    for side, keys in enumerate((missing, unexpected)):
        for key in keys:
            by_bare.setdefault(unwrapped(key), ([], []))[side].append(key)
    renamed: dict[str, dict[str, str]] = {}
    for a, b in by_bare.values():
        if len(a) == len(b) == 1:
            one, other = (Counter(_wrappers(key)) for key in (*a, *b))
            prefix = "".join(((one - other) + (other - one) or one).elements())
            renamed.setdefault(prefix, {})[a[0]] = b[0]
    roots = ("", "")
    if not renamed:
        roots, pairs = _common_prefix(missing, unexpected, min(2, len(ours), len(theirs)))
        renamed = {"".join(roots): pairs} if pairs else {}
    ours_paired = {key for pairs in renamed.values() for key in pairs}
    theirs_paired = {key for pairs in renamed.values() for key in pairs.values()}
    missing = [key for key in missing if key not in ours_paired]
    return Match(renamed, missing, [key for key in unexpected if key not in theirs_paired], roots)


def _common_prefix(
    ours: list[str], theirs: list[str], fewest: int
) -> tuple[tuple[str, str], dict[str, str]]:
    """The one prefix, on either side, that pairs more keys than any other, and most that can be."""
    found: dict[tuple[str, str], dict[str, str]] = {}
    for long, short in ((ours, set(theirs)), (theirs, set(ours))):
        for key in long:
            for at in (at + 1 for at, letter in enumerate(key) if letter == "."):
                if key[at:] in short and long is ours:
                    found.setdefault((key[:at], ""), {})[key] = key[at:]
                elif key[at:] in short:
                    found.setdefault(("", key[:at]), {})[key[at:]] = key
    best, second, *_ = [*sorted(map(len, found.values()), reverse=True), 0, 0]
    if best == second or best < fewest or 2 * best <= min(len(ours), len(theirs)):
        return ("", ""), {}
    return next((roots, pairs) for roots, pairs in found.items() if len(pairs) == best)


def _wrappers(key: str) -> list[str]:
    return [part + "." for part in key.split(".")[:-1] if part + "." in _WRAPPERS]


def unwrapped(key: str) -> str:
    """`a.b` for `module.a._orig_mod.b`."""
    *path, name = key.split(".")
    return ".".join([*(part for part in path if part + "." not in _WRAPPERS), name])


def origin(prefix: str) -> str:
    return f", which {_WRAPPERS[prefix]} adds" if prefix in _WRAPPERS else ""


def rearranged(one: Sequence[int], other: Sequence[int]) -> str:
    """A remark on two different shapes, if they have the same sizes."""
    if sorted(one) != sorted(other):
        return ""
    return ": transposed" if len(one) == 2 else ": transposed, with its axes in another order"
