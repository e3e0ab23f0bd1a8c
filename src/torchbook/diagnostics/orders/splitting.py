"""Within an epoch: is every item seen once?"""

from collections.abc import Iterator

import numpy as np

from ...support.wording import counted, listed
from ..report import Finding
from .reading import Epoch
from .report import Row, Share, finding

_DRAWN_RANKS, _DRAWN_ITEMS = 8, 24
_LISTED = 5  # items in a message


class Tally:
    """How often each item was seen in one epoch, and by how many ranks."""

    def __init__(self, epoch: Epoch, size: int) -> None:
        self.epoch, self.size = epoch, size
        seen = np.concatenate(epoch)
        if size <= 16 * len(seen):
            self.items, slots = np.arange(size), seen
        else:  # a short record of a vast data set: count only what appears
            self.items, slots = np.unique(seen, return_inverse=True)
        self.slots = np.split(slots, np.cumsum([len(share) for share in epoch[:-1]], dtype=int))
        self.times = np.bincount(slots, minlength=len(self.items))
        distinct = int(np.count_nonzero(self.times))
        self.repeats, self.missing = len(seen) - distinct, size - distinct
        self.lengths = {len(share) for share in epoch}

    def only_evens_out(self) -> bool:
        """Whether the ranks are level, by a little padding or a little dropping but not both."""
        few = self.repeats + self.missing < len(self.epoch)
        return few and len(self.lengths) == 1 and not (self.repeats and self.missing)

    def whole_batches(self) -> int | None:
        """Each rank's number of items, if dropping a short last batch explains what is missing."""
        ranks, length = len(self.epoch), min(self.lengths)
        if self.repeats or len(self.lengths) > 1 or not ranks <= self.missing < ranks * length:
            return None
        # Three ranks that each have a quarter are more likely a record that lacks the fourth.
        lacks_a_rank = ranks % 2 and abs(self.size - (ranks + 1) * length) <= ranks
        return None if lacks_a_rank and ranks > 1 else length

    def note(self) -> str:
        if len(self.lengths) > 1:
            return (
                "the ranks saw different numbers of items. In training, a rank with an extra "
                "batch can be left waiting for the others."
            )
        if self.only_evens_out() and self.repeats:
            return (
                f"the ranks were evened out with {counted(self.repeats, 'repeat')}. "
                "That is harmless in training, but skews a metric."
            )
        if self.only_evens_out() and self.missing:
            return f"the ranks were evened out by dropping {counted(self.missing, 'item')}."
        return ""

    def findings(self, subject: str) -> Iterator[Finding]:
        if self.repeats:
            ranks_seeing = np.zeros_like(self.times)
            for slots in self.slots:
                ranks_seeing[slots] += 1  # NumPy adds once, however often a slot is listed
            for code, wrong, what in [
                ("ranks_overlap", ranks_seeing > 1, "went to more than one rank"),
                ("duplicates", self.times > ranks_seeing, "came more than once to the same rank"),
            ]:
                if len(items := self.items[wrong]):
                    yield finding(code, subject, f"{some(items, len(items), self.size)} {what}")
        if self.missing:
            message = f"{some(self._first_missing(), self.missing, self.size)} went to no rank"
            yield finding("samples_missing", subject, message)

    def row(self, same_as: int | None) -> Row:
        shares = tuple(
            Share(
                tuple(share[:_DRAWN_ITEMS].tolist()),
                tuple((self.times[slots[:_DRAWN_ITEMS]] > 1).tolist()),
                len(share),
            )
            for share, slots in zip(self.epoch[:_DRAWN_RANKS], self.slots, strict=False)
        )
        missing = _numbers(self._first_missing(), self.missing)
        return Row(shares, missing, same_as)

    def _first_missing(self) -> np.ndarray:
        present = self.items[self.times > 0]
        absent = np.ones(min(self.size, len(present) + _LISTED), dtype=bool)
        absent[present[present < len(absent)]] = False
        return np.flatnonzero(absent)


def some(items: np.ndarray, count: int, size: int) -> str:
    return f"{count:,} of {counted(size, 'item')} ({_numbers(items, count)})"


def _numbers(items: np.ndarray, count: int) -> str:
    return listed(items[:_LISTED].tolist(), _LISTED, total=count)
