"""The report of an audit of orders: what its picture needs, and its wording."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...support.wording import listed
from ..report import Finding, Report

_FIXES = {
    "same_order": "Call set_epoch(epoch) before each epoch, on every rank, and make sure that it "
    "reaches the sampler that the loader holds: in C++ that is a copy, and persistent workers "
    "keep copies of the data set.",
    "ranks_overlap": "Give every rank the same seed and epoch, and its own rank, so that all take "
    "different parts of one shuffle.",
    "duplicates": "Sample without replacement. If an IterableDataset has workers, let each yield "
    "only its own share (see get_worker_info).",
    "samples_missing": "Give every rank the same seed, epoch and num_replicas. Check also that "
    "every rank is in the record. A drop_last is harmless only if the whole data set is shuffled "
    "anew before each epoch is cut.",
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
    """A report with the facts for an epoch-by-rank picture."""

    rows: tuple[Row, ...] = ()
    shape: tuple[int, int, int] = (0, 0, 0)  # epochs, ranks, size


def finding(code: str, subject: str, message: str) -> Finding:
    return Finding(code, subject, message + ".", _FIXES[code])


def named(noun: str, numbers: Sequence[int]) -> str:
    return f"{noun} {numbers[0]}" if len(numbers) == 1 else f"{noun}s {listed(numbers)}"
