"""Is the data shuffled and split properly? Taught in lesson 5."""

import math
import operator
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from .report import Finding, Report

Epoch = list[np.ndarray]  # each rank's indices

# The most often that each test may accuse a fair shuffle. Together: under 1 audit in 1,000.
_EPOCH_CHANCE = 4e-4  # for each of two tests
_RANK_CHANCE = 5e-5  # likewise, shared between the ranks
_RUN_CHANCE = 1e-6

_RUNS_SAMPLED = 64  # from each rank's epoch
_LISTED = 5  # numbers in a message
_DRAWN_EPOCHS, _DRAWN_RANKS, _DRAWN_ITEMS = 12, 8, 24

_FIXES = {
    "same_order": "Call set_epoch(epoch) before each epoch, on every rank, and make sure that it "
    "reaches the sampler that the loader holds: in C++ that is a copy, and persistent workers "
    "keep copies of the data set.",
    "ranks_overlap": "Give every rank the same seed and epoch, and its own rank, so that all take "
    "different parts of one shuffle.",
    "duplicates": "Sample without replacement. If an IterableDataset has workers, let each yield "
    "only its own share (see get_worker_info).",
    "samples_missing": "Give every rank the same seed, epoch and num_replicas. Check also that "
    "every rank is in the record, and whether the loader's drop_last discards a short batch.",
}


@dataclass(frozen=True)
class Share:
    """The start of what one rank saw in one epoch: enough to draw it."""

    items: tuple[int, ...]
    repeated: tuple[bool, ...]  # whether each was seen more than once in this epoch
    length: int


@dataclass(frozen=True)
class Row:
    """One epoch of the picture."""

    shares: tuple[Share, ...]
    missing: str
    same_as: int | None  # an earlier epoch that it repeats beyond chance


@dataclass(frozen=True, repr=False)
class OrdersReport(Report):
    """A report that a notebook shows as an epoch-by-rank picture."""

    rows: tuple[Row, ...] = ()
    shape: tuple[int, int, int] = (0, 0, 0)  # epochs, ranks, size

    def _repr_html_(self) -> str:
        from ..display.orders import draw

        return draw(self)._repr_html_()


def audit_orders(orders: Any, size: int) -> Report:
    """Audit what a job really saw: `orders[epoch][rank]` holds indices into `size` items.

        >>> audit_orders([[[4, 7, 2, 1], [0, 3, 5, 6]]] * 3, size=8).findings[0].code
        'same_order'

    The codes are `same_order`, `ranks_overlap`, `duplicates` and `samples_missing`. The few
    repeats or drops that even out the ranks are a note, as is a repeat that chance explains.
    """
    size = _read_size(size)
    epochs = _read_orders(orders, size)
    findings, notes, same_as = _audit_shuffling(epochs, size)
    noted: dict[str, list[int]] = defaultdict(list)
    rows = []
    for number, epoch in enumerate(epochs):
        tally = _Tally(epoch, size)
        if not tally.only_evens_out():
            findings += tally.findings(f"epoch {number}")
        if note := tally.note():
            noted[note].append(number)
        if number < _DRAWN_EPOCHS:
            rows.append(tally.row(same_as.get(number)))
    notes += [f"in {_named('epoch', numbers)}, {note}" for note, numbers in noted.items()]
    ranks = len(epochs[0])
    healthy = (
        f"{_count(len(epochs), 'epoch')} of {_count(size, 'item')} on {_count(ranks, 'rank')}, "
        "with no fault in the shuffle or the split"
    )
    return OrdersReport(healthy, findings, tuple(notes), tuple(rows), (len(epochs), ranks, size))


# Reading


def _read_size(size: Any) -> int:
    expected = "size: expected the number of items in the data set"
    if isinstance(size, bool) or not hasattr(size, "__index__"):
        raise TypeError(f"{expected}, found {type(size).__name__}. Pass len(dataset).")
    if not 0 <= operator.index(size) < 2**63:
        raise ValueError(f"{expected}, found {size}. Pass len(dataset).")
    return operator.index(size)


def _read_orders(orders: Any, size: int) -> list[Epoch]:
    epochs = [
        [
            _read_indices(indices, f"orders[{number}][{rank}]", size)
            for rank, indices in enumerate(_entries(epoch, f"orders[{number}]", "ranks"))
        ]
        for number, epoch in enumerate(_entries(orders, "orders", "epochs"))
    ]
    if not epochs or not epochs[0]:
        raise ValueError("orders: expected at least one epoch of at least one rank, found none.")
    for number, epoch in enumerate(epochs):
        if len(epoch) != len(epochs[0]):
            raise ValueError(
                f"orders[{number}]: expected {_count(len(epochs[0]), 'rank')}, as in epoch 0, "
                f"found {len(epoch)}. If the job changed size, audit each stretch by itself."
            )
    return epochs


def _entries(value: Any, where: str, what: str) -> Iterable[Any]:
    """One level of the nesting, in order."""
    if isinstance(value, torch.Tensor):
        # NumPy lacks some float types, and all floats are refused further on.
        value = (value.float() if value.is_floating_point() else value).numpy(force=True)
    if isinstance(value, Mapping) and all(key in value for key in range(len(value))):
        return [value[key] for key in range(len(value))]
    if np.iterable(value) and not isinstance(value, str | bytes | Set | Mapping):
        return value
    single = np.isscalar(value) or getattr(value, "ndim", None) == 0
    found = "a single value" if single and not isinstance(value, str) else type(value).__name__
    raise ValueError(
        f"{where}: expected a list of {what}, found {found}. The layout is orders[epoch][rank] = "
        "indices; for one process, pass [[order] for order in orders]."
    )


def _read_indices(value: Any, where: str, size: int) -> np.ndarray:
    entries = _entries(value, where, "indices")
    batches = (
        f"{where}: expected a flat list of indices, found lists inside it. "
        "If these are batches, join them first, with torch.cat for example."
    )
    if not isinstance(entries, np.ndarray) or entries.dtype == object:
        entries = list(entries)
        if any(issubclass(kind, torch.Tensor) for kind in set(map(type, entries))):
            entries = [x.tolist() if isinstance(x, torch.Tensor) else x for x in entries]
    try:
        indices = np.asarray(entries)
    except ValueError:
        raise ValueError(batches) from None
    if indices.ndim != 1:
        raise ValueError(batches)
    if indices.dtype.kind not in "iu":  # or Python integers too large for NumPy, or nothing
        for index in entries:
            if isinstance(index, bool) or not isinstance(index, int | np.integer):
                raise ValueError(
                    f"{where}: expected integer indices, found {type(index).__name__}. "
                    "Record the items' indices rather than their values, as integers."
                )
    outside = np.flatnonzero((indices < 0) | (indices >= size))
    if outside.size:
        raise ValueError(
            f"{where}[{outside[0]}]: index {entries[outside[0]]} is out of range for "
            f"{_count(size, 'item')}. Indices count from 0, and size is the length of the whole "
            "data set, not of one rank's share."
        )
    return indices.astype(np.int64, copy=False)


# Within an epoch: is every item seen once?


class _Tally:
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

    def note(self) -> str:
        if len(self.lengths) > 1:
            return (
                "the ranks saw different numbers of items. In training, a rank with an extra "
                "batch can be left waiting for the others."
            )
        if self.only_evens_out() and self.repeats:
            return (
                f"the ranks were evened out with {_count(self.repeats, 'repeat')}. "
                "That is harmless in training, but skews a metric."
            )
        if self.only_evens_out() and self.missing:
            return f"the ranks were evened out by dropping {_count(self.missing, 'item')}."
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
                    yield _finding(code, subject, f"{self._some(items, len(items))} {what}")
        if self.missing:
            message = f"{self._some(self._first_missing(), self.missing)} went to no rank"
            yield _finding("samples_missing", subject, message)

    def row(self, same_as: int | None) -> Row:
        shares = tuple(
            Share(
                tuple(share[:_DRAWN_ITEMS].tolist()),
                tuple((self.times[slots[:_DRAWN_ITEMS]] > 1).tolist()),
                len(share),
            )
            for share, slots in zip(self.epoch[:_DRAWN_RANKS], self.slots, strict=False)
        )
        missing = _listed(self._first_missing(), self.missing) if self.missing else ""
        return Row(shares, missing, same_as)

    def _first_missing(self) -> np.ndarray:
        present = self.items[self.times > 0]
        absent = np.ones(min(self.size, len(present) + _LISTED), dtype=bool)
        absent[present[present < len(absent)]] = False
        return np.flatnonzero(absent)

    def _some(self, items: np.ndarray, count: int) -> str:
        return f"{count:,} of {_count(self.size, 'item')} ({_listed(items, count)})"


# Between epochs: are any two alike beyond chance?


def _audit_shuffling(
    epochs: list[Epoch], size: int
) -> tuple[list[Finding], list[str], dict[int, int]]:
    """Findings, notes, and for each epoch accused the earlier one that it repeats."""
    ranks = len(epochs[0])
    same_as, by_chance = _repeats(epochs, size, _EPOCH_CHANCE)
    alike = [(same_as.copy(), "the order is the same")]
    notes = []
    if by_chance and not same_as and size > 1:
        later = min(by_chance)
        notes.append(
            f"epochs {by_chance[later]} and {later} have the same order, but with so few items "
            "that can be chance. A longer record or a larger data set would tell."
        )

    stuck: dict[tuple[int, int], list[int]] = defaultdict(list)  # pair of epochs: ranks
    for rank in range(ranks if ranks > 1 else 0):
        shares = [[epoch[rank]] for epoch in epochs]
        for pair in _repeats(shares, size, _RANK_CHANCE / ranks)[0].items():
            if pair[0] not in same_as:
                stuck[pair].append(rank)
    by_ranks: dict[str, dict[int, int]] = defaultdict(dict)
    for (later, earlier), which in stuck.items():
        by_ranks[_named("rank", which)][later] = same_as[later] = earlier
    alike += [(pairs, f"the order on {which} is the same") for which, pairs in by_ranks.items()]

    partly = {e: source for e, source in _shared_runs(epochs, size).items() if e not in same_as}
    alike.append((partly, "long stretches of the order are the same"))

    findings = []
    for pairs, message in alike:
        groups = defaultdict(list)
        for later, earlier in sorted(pairs.items()):
            groups[earlier].append(later)
        for earlier, group in groups.items():
            findings.append(_finding("same_order", _named("epoch", [earlier, *group]), message))
    return findings, notes, same_as | partly


def _repeats(
    epochs: list[Epoch], size: int, chance: float
) -> tuple[dict[int, int], dict[int, int]]:
    """Exact repeats, as {later epoch: earlier}: those beyond chance, and all of them.

    Three items have only six orders, so in a long job most epochs repeat one. A fair shuffle
    still visits many orders, and does not replay several epochs running. Both are tested.
    """
    by_length = defaultdict(list)  # only epochs of one length can match
    for number, epoch in enumerate(epochs):
        if length := sum(map(len, epoch)):
            by_length[length].append(number)
    beyond: dict[int, int] = {}
    repeats: dict[int, int] = {}
    for numbers in by_length.values():
        first = _first_seen(tuple(share.tobytes() for share in epochs[n]) for n in numbers)
        repeating = [i for i, source in enumerate(first) if source != i]
        if not repeating:
            continue
        drawn = min(_distinct_at_least(epochs[numbers[i]]) for i in repeating)
        log_orders = _log_arrangements(size, drawn)
        log_chance = math.log(chance * len(numbers) / len(epochs))
        if _log_chance_of_so_few(len(first) - len(repeating), len(first), log_orders) < log_chance:
            accused = repeating
        else:
            accused = _replayed(first, log_orders, log_chance)
        beyond |= {numbers[i]: numbers[first[i]] for i in accused}
        repeats |= {numbers[i]: numbers[first[i]] for i in repeating}
    return beyond, repeats


def _log_chance_of_so_few(distinct: int, epochs: int, log_orders: float) -> float:
    """A bound on the chance that a fair shuffle shows no more than `distinct` orders."""
    repeats = epochs - distinct
    log_hit = math.log(distinct) - log_orders  # one epoch lands among `distinct` given orders
    choosing_epochs = _log_choose(epochs - 1, repeats) + repeats * log_hit
    choosing_orders = distinct * log_orders - math.lgamma(distinct + 1) + epochs * log_hit
    return min(choosing_epochs, choosing_orders)


def _replayed(orders: list[int], log_orders: float, log_chance: float) -> list[int]:
    """The epochs in any stretch that replays an earlier one for longer than chance allows."""
    if log_orders == 0:
        return []
    for length in range(1, len(orders)):
        starts = len(orders) - length + 1
        if _log_choose(starts, 2) - length * log_orders < log_chance:
            first = _first_seen(tuple(orders[i : i + length]) for i in range(starts))
            return sorted({i + j for i in range(starts) if first[i] != i for j in range(length)})
    return []


def _shared_runs(epochs: list[Epoch], size: int) -> dict[int, int]:
    """Near repeats, as {later epoch: earlier}: cut short, shifted, or with batches or ranks moved.

    A run is so many consecutive items that a fair shuffle would never repeat one. An epoch is
    accused if a quarter of one rank's runs were seen before. Runs are sampled by their first
    item, so that every epoch samples the same ones wherever they fall.
    """
    lengths = [len(share) for epoch in epochs for share in epoch]
    needed = 2 * math.log(max(sum(lengths), 1)) - math.log(_RUN_CHANCE)
    possible = range(2, min(size, max(lengths)) + 1)
    run = next((n for n in possible if _log_arrangements(size, n) > needed), None)
    if run is None or len(epochs) == 1:
        return {}
    cutoff = min(2**32 * _RUNS_SAMPLED // max(lengths), 2**32 - 1)
    seen_in: dict[bytes, int] = {}
    accused = {}
    for number, epoch in enumerate(epochs):
        for share in epoch:
            heads = share[: max(len(share) - run + 1, 0)].astype(np.uint32)
            starts = np.flatnonzero(heads * np.uint32(2654435761) <= cutoff)  # Knuth's hash
            sources = [seen_in.setdefault(share[i : i + run].tobytes(), number) for i in starts]
            earlier = Counter(source for source in sources if source != number)
            if earlier and 4 * earlier.total() >= len(sources):
                accused[number] = earlier.most_common(1)[0][0]
    return accused


def _first_seen(keys: Iterable[Hashable]) -> list[int]:
    """For each key, where it first appears."""
    first: dict[Hashable, int] = {}
    return [first.setdefault(key, place) for place, key in enumerate(keys)]


def _distinct_at_least(epoch: Epoch) -> int:
    """Distinct items near the start: 64 have more orders than any job has epochs."""
    return min(len({item for share in epoch for item in share[:64].tolist()}), 64)


def _log_arrangements(size: int, drawn: int) -> float:
    return math.log(math.perm(size, drawn))


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


# Wording


def _finding(code: str, subject: str, message: str) -> Finding:
    return Finding(code, subject, message + ".", _FIXES[code])


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _named(noun: str, numbers: Sequence[int]) -> str:
    return f"{noun}{'s' * (len(numbers) != 1)} {_listed(numbers, len(numbers))}"


def _listed(numbers: Sequence[int] | np.ndarray, count: int) -> str:
    words = [str(number) for number in numbers[:_LISTED]]
    if count > _LISTED:
        words.append(f"{count - _LISTED:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
