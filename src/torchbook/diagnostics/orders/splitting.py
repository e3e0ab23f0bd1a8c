"""Within an epoch: is every item seen once?"""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ...support.wording import counted, listed
from ..report import Finding
from .reading import Epoch
from .report import finding, named

_LOG_CHANCE = math.log(1e-4)  # the most often that a fair shuffle is accused by either test


def audit_splitting(
    epochs: list[Epoch], size: int, is_shuffled: bool
) -> tuple[list[Finding], list[str]]:
    ranks, findings, gaps = len(epochs[0]), [], []
    noted: dict[str, list[int]] = defaultdict(list)
    # A loader's drop_last cuts every epoch to one length. One epoch alone cannot show that, and
    # shares that would also fit a job with one more rank may be a record that lacks a rank.
    longest = max(len(share) for epoch in epochs for share in epoch)
    may_drop = len(epochs) > 1 and longest > -(-size // (ranks + 1))
    for number, epoch in enumerate(epochs):
        seen, repeated = tally(np.concatenate(epoch))
        repeats, missing = sum(map(len, epoch)) - len(seen), size - len(seen)
        lengths, faults, note = set(map(len, epoch)), [], ""
        if len(lengths) == 1 and not missing and 0 < repeats < ranks:
            note = f"were evened out with {counted(repeats, 'repeat')}. That is harmless in "
            note += "training, but skews a metric."
        elif len(lengths) == 1 and not repeats and 0 < missing < ranks:
            note = f"were evened out by dropping {counted(missing, 'item')}."
        elif lengths == {longest} and not repeats and missing and may_drop:
            note = f"together stopped {counted(missing, 'item')} short, as they do with a "
            note += "loader's drop_last."
        else:
            faults = list(_faults(epoch, seen, repeated, size, f"epoch {number}"))
        if len(lengths) > 1:
            note = "saw different numbers of items. In training, a rank with an extra batch can be "
            note += "left waiting for the others."
        noted[note].append(number)
        findings += faults
        gaps.append(missing)
    notes = [f"in {named('epoch', at)}, the ranks {note}" for note, at in noted.items() if note]
    if findings:
        return findings, notes

    holder, stayed, moved = np.full(size, -1, np.int32), 0, 0  # the last rank that saw each item
    for epoch in epochs:
        for rank, share in enumerate(epoch if not moved else ()):
            stayed += int(np.sum(holder[share] == rank))
            moved += int(np.sum((holder[share] != rank) & (holder[share] >= 0)))
        for rank, share in enumerate(epoch):
            holder[share] = rank
    # Shares of one size do not move independently, so only half of those that stayed count.
    if is_shuffled and not moved and -stayed / 2 * math.log(ranks) < _LOG_CHANCE:
        notes.append(
            "the split never changes: each item stays on one rank, so items of different ranks "
            "never meet in a rank's batch. Shuffle before splitting, if that is not intended."
        )
    never = np.flatnonzero(holder < 0)
    choices = _log_choose(size, len(never))
    if choices + sum(_log_choose(gap, len(never)) - choices for gap in gaps) < _LOG_CHANCE:
        message = f"{_some(never, len(never), size)} went to no rank in any epoch"
        findings.append(finding("samples_missing", f"all {counted(len(gaps), 'epoch')}", message))
    return findings, notes


def tally(items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct items, and those that come more than once. Both are sorted."""
    distinct, times = np.unique(items, return_counts=True)
    return distinct, distinct[times > 1]


def first_missing(seen: np.ndarray, size: int) -> np.ndarray:
    """At least five of the items that were not seen, or else all of them."""
    return np.setdiff1d(np.arange(min(size, len(seen) + 5)), seen, assume_unique=True)


def _faults(
    epoch: Epoch, seen: np.ndarray, repeated: np.ndarray, size: int, subject: str
) -> Iterator[Finding]:
    if len(repeated):
        distinct, again = map(np.concatenate, zip(*map(tally, epoch), strict=True))
        for code, items, what in [
            ("ranks_overlap", tally(distinct)[1], "went to more than one rank"),
            ("duplicates", tally(again)[0], "came more than once to the same rank"),
        ]:
            if len(items):
                yield finding(code, subject, f"{_some(items, len(items), size)} {what}")
    if len(seen) < size:
        message = f"{_some(first_missing(seen, size), size - len(seen), size)} went to no rank"
        yield finding("samples_missing", subject, message)


def _some(items: np.ndarray, count: int, size: int) -> str:
    return f"{count:,} of {counted(size, 'item')} ({listed(items[:5].tolist(), total=count)})"


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
