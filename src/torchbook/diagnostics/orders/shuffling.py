"""Between epochs: does one repeat more of another than a fair shuffle would?"""

import math
from collections import Counter, defaultdict

import numpy as np

from ...memory.ties import first_seen
from ..report import Finding
from .reading import Epoch
from .report import finding, named

_REPLAY_CHANCE, _RUN_CHANCE = 4e-4, 1e-6  # the most often that each test accuses a fair shuffle
_RUNS_SAMPLED = 64  # from each rank's epoch


def audit_shuffling(
    epochs: list[Epoch], size: int
) -> tuple[list[Finding], list[str], dict[int, int]]:
    """Findings, notes, and for each epoch accused the earlier one that it repeats."""
    first = first_seen(tuple(share.tobytes() for share in epoch) for epoch in epochs)
    repeats = [number for number, earlier in enumerate(first) if earlier != number]
    # 64 distinct items have more orders than any job has epochs.
    drawn = [len({item for share in epochs[n] for item in share[:64].tolist()}) for n in repeats]
    orders = math.perm(size, min([64, *filter(None, drawn)])) if any(drawn) else 1
    alike = {number: (first[number], "the order is the same") for number in _replays(first, orders)}
    alike = _shared_runs(epochs, size) | alike
    groups = defaultdict(list)
    for number in sorted(alike):
        groups[alike[number]].append(number)
    findings = [
        finding("same_order", named("epoch", [earlier, *later]), message)
        for (earlier, message), later in groups.items()
    ]
    notes = [
        f"epochs {first[number]} and {number} have the same order, but with so few items that can "
        "be chance. A longer record or a larger data set would tell."
        for number in repeats[:1]
        if orders > 1 and not findings
    ]
    return findings, notes, {number: earlier for number, (earlier, _) in alike.items()}


def _replays(first: list[int], orders: int) -> set[int]:
    """The epochs that replay earlier ones. With few `orders`, only several in a row count."""
    for length in range(1, len(first) if orders > 1 else 0):
        starts = len(first) - length + 1
        if math.comb(starts, 2) / orders**length < _REPLAY_CHANCE:
            earlier = first_seen(tuple(first[i : i + length]) for i in range(starts))
            return {i + j for i in range(starts) if earlier[i] != i for j in range(length)}
    return set()


def _shared_runs(epochs: list[Epoch], size: int) -> dict[int, tuple[int, str]]:
    """Near repeats: on some ranks only, cut short, shifted, or with batches or ranks moved.

    A run is so many consecutive items that a fair shuffle would never repeat one. An epoch is
    accused if a quarter of one rank's runs were seen before. Runs are sampled by their first
    item, so that every epoch samples the same ones wherever they fall.
    """
    lengths = [len(share) for epoch in epochs for share in epoch]
    needed = sum(lengths) ** 2 / _RUN_CHANCE
    run = next((n for n in range(2, max(lengths) + 1) if math.perm(size, n) > needed), None)
    if run is None:
        return {}
    cutoff = min(2**32 * _RUNS_SAMPLED // max(lengths), 2**32 - 1)
    seen_in: dict[bytes, int] = {}
    accused = {}
    for number, epoch in enumerate(epochs):
        ranks = {}
        for rank, share in enumerate(epoch):
            heads = share[: max(len(share) - run + 1, 0)].astype(np.uint32)
            starts = np.flatnonzero(heads * np.uint32(2654435761) <= cutoff)  # Knuth's hash
            sources = [seen_in.setdefault(share[i : i + run].tobytes(), number) for i in starts]
            earlier = Counter(source for source in sources if source != number)
            if earlier and 4 * earlier.total() >= len(sources):
                ranks[rank] = earlier.most_common(1)[0][0]
        if ranks:
            message = f"long stretches of the order are the same, on {named('rank', list(ranks))}"
            accused[number] = min(ranks.values()), message
    return accused
