"""Over the whole record: is an item always left out, or always on one rank?"""

import math
from collections import Counter

import numpy as np

from ...support.wording import counted
from ..report import Finding
from .report import finding
from .shuffling import log_choose
from .splitting import Tally, some

_LOG_CHANCE = math.log(1e-4)  # the most often that a fair shuffle is accused by either test


def dropped_batches(lengths: list[int | None]) -> set[int]:
    """The epochs that a loader's drop_last explains, given each epoch's `Tally.whole_batches`.

    It cuts every epoch to one length. One epoch alone cannot show that other items go each time.
    """
    for length, times in Counter(filter(None, lengths)).most_common(1):
        if times > 1:
            return {number for number, each in enumerate(lengths) if each == length}
    return set()


class Coverage:
    """Fed one epoch at a time, so that its memory is that of one epoch."""

    def __init__(self, size: int, ranks: int) -> None:
        self.size, self.ranks = size, ranks
        self.holder = np.full(size, -1, np.int32)  # the last rank that saw each item
        self.missing: list[int] = []
        self.stayed = self.moved = 0

    def add(self, tally: Tally) -> None:
        now = np.full(self.size, -1, np.int32)
        for rank, share in enumerate(tally.epoch):
            now[share] = rank
        again = (now >= 0) & (self.holder >= 0)
        moved = int(np.count_nonzero(again & (now != self.holder)))
        self.moved += moved
        self.stayed += int(np.count_nonzero(again)) - moved
        np.copyto(self.holder, now, where=now >= 0)
        self.missing.append(tally.missing)

    def never_seen(self) -> list[Finding]:
        """Items that no epoch had, if a fair shuffle would not leave out so many."""
        items = np.flatnonzero(self.holder < 0)
        choices = log_choose(self.size, len(items))
        chance = choices + sum(log_choose(count, len(items)) - choices for count in self.missing)
        if chance > _LOG_CHANCE:
            return []
        message = f"{some(items, len(items), self.size)} went to no rank in any epoch"
        return [finding("samples_missing", f"all {counted(len(self.missing), 'epoch')}", message)]

    def has_fixed_split(self) -> bool:
        # Shares of one size do not move independently, so only half of those that stayed count.
        return not self.moved and -self.stayed / 2 * math.log(self.ranks) < _LOG_CHANCE
