"""The report of an audit of orders, and its wording."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...support.wording import listed
from ..report import Finding, Report
from .reading import Epoch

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
    "anew before each epoch is cut. To tell its gap from a lost rank, record again without it.",
}


@dataclass(frozen=True, repr=False)
class OrdersReport(Report):
    epochs: Sequence[Epoch] = field(default=(), compare=False)
    size: int = 0
    same_as: dict[int, int] = field(default_factory=dict)  # the earlier epoch that one repeats


def finding(code: str, subject: str, message: str) -> Finding:
    return Finding(code, subject, message + ".", _FIXES[code])


def named(noun: str, numbers: Sequence[int]) -> str:
    return f"{noun} {numbers[0]}" if len(numbers) == 1 else f"{noun}s {listed(numbers)}"
