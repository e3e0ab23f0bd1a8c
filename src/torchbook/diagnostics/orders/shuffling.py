"""Between epochs: are any two alike beyond chance?"""

import math
from collections import Counter, defaultdict

import numpy as np

from ...memory.ties import first_seen
from ..report import Finding
from .reading import Epoch
from .report import finding, named

# The most often that each test may accuse a fair shuffle. Together: under 1 audit in 1,000.
_EPOCH_CHANCE = 4e-4  # for each of two tests
_RANK_CHANCE = 5e-5  # likewise, shared between the ranks
_RUN_CHANCE = 1e-6

_RUNS_SAMPLED = 64  # from each rank's epoch


def audit_shuffling(
    epochs: list[Epoch], size: int
) -> tuple[list[Finding], list[str], dict[int, int]]:
    """Findings, notes, and for each epoch accused the earlier one that it repeats."""
    ranks = len(epochs[0])
    same_as, by_chance = _exact_repeats(epochs, size, _EPOCH_CHANCE)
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
        for pair in _exact_repeats(shares, size, _RANK_CHANCE / ranks)[0].items():
            if pair[0] not in same_as:
                stuck[pair].append(rank)
    by_ranks: dict[str, dict[int, int]] = defaultdict(dict)
    for (later, earlier), which in stuck.items():
        by_ranks[named("rank", which)][later] = same_as[later] = earlier
    alike += [(pairs, f"the order on {which} is the same") for which, pairs in by_ranks.items()]

    partly = {e: source for e, source in _shared_runs(epochs, size).items() if e not in same_as}
    alike.append((partly, "long stretches of the order are the same"))

    findings = []
    for pairs, message in alike:
        groups = defaultdict(list)
        for later, earlier in sorted(pairs.items()):
            groups[earlier].append(later)
        for earlier, group in groups.items():
            findings.append(finding("same_order", named("epoch", [earlier, *group]), message))
    return findings, notes, same_as | partly


def _exact_repeats(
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
        first = first_seen(tuple(share.tobytes() for share in epochs[n]) for n in numbers)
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
    choosing_epochs = log_choose(epochs - 1, repeats) + repeats * log_hit
    choosing_orders = distinct * log_orders - math.lgamma(distinct + 1) + epochs * log_hit
    return min(choosing_epochs, choosing_orders)


def _replayed(orders: list[int], log_orders: float, log_chance: float) -> list[int]:
    """The epochs in any stretch that replays an earlier one for longer than chance allows."""
    if log_orders == 0:
        return []
    for length in range(1, len(orders)):
        starts = len(orders) - length + 1
        if log_choose(starts, 2) - length * log_orders < log_chance:
            first = first_seen(tuple(orders[i : i + length]) for i in range(starts))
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


def _distinct_at_least(epoch: Epoch) -> int:
    """Distinct items near the start: 64 have more orders than any job has epochs."""
    return min(len({item for share in epoch for item in share[:64].tolist()}), 64)


def _log_arrangements(size: int, drawn: int) -> float:
    return math.log(math.perm(size, drawn))


def log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
