"""`audit_orders`: is the data shuffled and split properly? Taught in lesson 5."""

from typing import Any

from ...support.wording import counted
from .reading import read_orders, read_size
from .report import OrdersReport
from .shuffling import audit_shuffling
from .splitting import audit_splitting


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
    healthy = (
        f"{counted(len(epochs), 'epoch')} of {counted(size, 'item')} on "
        f"{counted(len(epochs[0]), 'rank')}, with no fault in the shuffle or the split"
    )
    repeats, chances, same_as = audit_shuffling(epochs, size)
    faults, notes = audit_splitting(epochs, size, is_shuffled=not repeats)
    return OrdersReport(healthy, repeats + faults, (*chances, *notes), epochs, size, same_as)
