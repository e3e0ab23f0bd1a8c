"""`audit_orders`: is the data shuffled and split properly? Taught in lesson 5."""

from collections import defaultdict
from typing import Any

from ...support.wording import counted
from .coverage import Coverage, dropped_batches
from .reading import read_orders, read_size
from .report import OrdersReport, named
from .shuffling import audit_shuffling
from .splitting import Tally

_DRAWN_EPOCHS = 12


def audit_orders(orders: Any, size: int) -> OrdersReport:
    """Return a report of the faults in the order in which a job saw its data.

    >>> audit_orders([[[4, 7, 2, 1], [0, 3, 5, 6]]] * 3, size=8).findings[0].code
    'same_order'

    `orders[epoch][rank]` holds the indices that one rank saw in one epoch, and `size` is the length
    of the data set. The codes are `same_order`, `ranks_overlap`, `duplicates` and
    `samples_missing`. The report has `.ok`, `.findings` and `.notes`, and a notebook shows it as a
    picture. Taught in lesson 5.
    """
    size = read_size(size)
    epochs = read_orders(orders, size)
    findings, notes, same_as = audit_shuffling(epochs, size)
    ranks = len(epochs[0])
    # A short record of a vast data set has a finding in every epoch, and needs no more.
    is_full = any(size <= 2 * sum(map(len, epoch)) for epoch in epochs)
    coverage = Coverage(size, ranks) if is_full else None
    noted: dict[str, list[int]] = defaultdict(list)
    rows, faults, lengths = [], [], []
    for number, epoch in enumerate(epochs):
        tally = Tally(epoch, size)
        faults.append([] if tally.only_evens_out() else list(tally.findings(f"epoch {number}")))
        lengths.append(tally.whole_batches())
        if coverage:
            coverage.add(tally)
        if note := tally.note():
            noted[note].append(number)
        if number < _DRAWN_EPOCHS:
            rows.append(tally.row(same_as.get(number)))
    for number in sorted(dropped_batches(lengths)):
        faults[number] = []
        left = counted(size - ranks * len(epochs[number][0]), "item")
        note = f"the ranks together stopped {left} short, as they do with a loader's drop_last."
        noted[note].append(number)
    notes += [f"in {named('epoch', numbers)}, {note}" for note, numbers in noted.items()]
    if coverage and coverage.has_fixed_split() and not findings:
        notes.append(
            "the split never changes: each item stays on one rank, so items of different ranks "
            "never meet in a rank's batch. Shuffle before splitting, if that is not intended."
        )
    if coverage and not all(faults):
        findings += coverage.never_seen()
    findings += [fault for found in faults for fault in found]
    healthy = (
        f"{counted(len(epochs), 'epoch')} of {counted(size, 'item')} on {counted(ranks, 'rank')}, "
        "with no fault in the shuffle or the split"
    )
    return OrdersReport(healthy, findings, tuple(notes), tuple(rows), (len(epochs), ranks, size))
