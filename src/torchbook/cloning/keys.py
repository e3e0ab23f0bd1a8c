"""Keys that would match but for the prefix that a wrapper adds."""

import os

WRAPPERS = {"module.": "DataParallel or DistributedDataParallel", "_orig_mod.": "torch.compile"}


def match_prefixed(ours: list[str], theirs: list[str]) -> dict[str, str]:
    """Pair keys that only one side has, where they differ by a wrapper's prefix at any depth."""
    by_bare: dict[str, tuple[list[str], list[str]]] = {}
    for side, keys in enumerate((ours, theirs)):
        for key in keys:
            *path, name = key.split(".")
            bare = ".".join([*(part for part in path if part + "." not in WRAPPERS), name])
            by_bare.setdefault(bare, ([], []))[side].append(key)
    return {a[0]: b[0] for a, b in by_bare.values() if len(a) == len(b) == 1}


def match_nested(ours: list[str], theirs: list[str]) -> dict[str, str]:
    """Pair all the keys, if one side's are exactly the other's under one prefix, like `model.`."""
    if not ours or len(ours) != len(theirs):
        return {}
    prefix = prefix_between(min(ours), min(theirs))
    if prefix.endswith("."):
        if {prefix + key for key in ours} == set(theirs):
            return {key: prefix + key for key in ours}
        if {prefix + key for key in theirs} == set(ours):
            return {prefix + key: key for key in theirs}
    return {}


def prefix_between(one: str, other: str) -> str:
    """What the longer key has and the shorter lacks: `module.` for `a.module.b` and `a.b`."""
    short, long = sorted((one.split("."), other.split(".")), key=len)
    tail = len(os.path.commonprefix([short[::-1], long[::-1]]))
    short, long = short[: len(short) - tail], long[: len(long) - tail]
    extra = [part for part in long if part + "." in WRAPPERS] if short else long
    return "".join(part + "." for part in extra)
