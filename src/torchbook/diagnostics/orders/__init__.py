"""`audit_orders`: is the data shuffled and split properly? Taught in lesson 5."""

from collections import defaultdict
from typing import Any

from ...wording import counted
from .reading import read_orders, read_size
from .report import OrdersReport, named
from .shuffling import audit_shuffling
from .splitting import Tally

_DRAWN_EPOCHS = 12


def audit_orders(orders: Any, size: int) -> OrdersReport:
    """Audit what a job really saw: `orders[epoch][rank]` holds indices into `size` items.

        >>> audit_orders([[[4, 7, 2, 1], [0, 3, 5, 6]]] * 3, size=8).findings[0].code
        'same_order'

    The codes are `same_order`, `ranks_overlap`, `duplicates` and `samples_missing`. The few
    repeats or drops that even out the ranks are a note, as is a repeat that chance explains.
    """
    size = read_size(size)
    epochs = read_orders(orders, size)
    findings, notes, same_as = audit_shuffling(epochs, size)
    noted: dict[str, list[int]] = defaultdict(list)
    rows = []
    for number, epoch in enumerate(epochs):
        tally = Tally(epoch, size)
        if not tally.only_evens_out():
            findings += tally.findings(f"epoch {number}")
        if note := tally.note():
            noted[note].append(number)
        if number < _DRAWN_EPOCHS:
            rows.append(tally.row(same_as.get(number)))
    notes += [f"in {named('epoch', numbers)}, {note}" for note, numbers in noted.items()]
    ranks = len(epochs[0])
    healthy = (
        f"{counted(len(epochs), 'epoch')} of {counted(size, 'item')} on {counted(ranks, 'rank')}, "
        "with no fault in the shuffle or the split"
    )
    return OrdersReport(healthy, findings, tuple(notes), tuple(rows), (len(epochs), ranks, size))
