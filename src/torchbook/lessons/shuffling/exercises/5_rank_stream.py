# %% hints
# - The starter already finds this rank's share. Every worker of the rank then reads all of that
#   share, so divide it again.
# - A `range` can be sliced like a list. `get_worker_info()` is `None` where there are no workers:
#   treat that as worker 0 of 1.
# %% explanation
# There are `replicas * num_workers` copies of the stream, and each needs a part of its own.
# Dividing twice does that, and keeps a rank's share the same whatever its number of workers. The
# question has to be asked in `__iter__`: `__init__` runs before any worker exists.

# %% given
from torch.utils.data import IterableDataset, get_worker_info


# %% starter
class RankStream(IterableDataset):
    def __init__(self, size, replicas, rank):
        self.size, self.replicas, self.rank = size, replicas, rank

    def __iter__(self):
        return iter(range(self.rank, self.size, self.replicas))


# %% solution
class RankStream(IterableDataset):
    def __init__(self, size, replicas, rank):
        self.size, self.replicas, self.rank = size, replicas, rank

    def __iter__(self):
        worker = get_worker_info()
        number, workers = (worker.id, worker.num_workers) if worker else (0, 1)
        share = range(self.rank, self.size, self.replicas)
        return iter(share[number::workers])


# %% check
import itertools
from typing import Any

from torch.utils.data import IterableDataset

from ....diagnostics.orders import audit_orders
from ....practice import Wrong, require
from ....practice.expecting import explaining
from . import Answer, shared_ENDLESS, shared_indices


def check(answer: Answer) -> None:
    from ..workers import read_streams

    no_worker = {
        "NoneType": "With no workers, `get_worker_info()` is `None`. The stream should then yield "
        "the rank's whole share."
    }
    no_iterator = {
        "non-iterator": "`__iter__` must return an iterator: use `iter(...)` or `yield`."
    }
    jobs = [(31, 2), (43, 3), (16, 1)]
    for workers in [0, 3]:
        streams = [
            answer(size, replicas, rank) for size, replicas in jobs for rank in range(replicas)
        ]
        require(isinstance(streams[0], IterableDataset), "Keep `IterableDataset` as its base.")
        with (
            explaining({} if workers else no_worker, AttributeError),
            explaining(no_iterator, TypeError),
        ):
            ranks = iter(read_streams(streams, workers, shared_ENDLESS))
        for size, replicas in jobs:
            _judge_split([next(ranks) for _ in range(replicas)], size, workers)


def _judge_split(parts: list[list[list[Any]]], size: int, workers: int) -> None:
    """`parts[rank][worker]` is what one copy of the stream gave."""
    shares = [shared_indices(itertools.chain(*rank)) for rank in parts]
    setting = f"With size={size}, replicas={len(parts)} and num_workers={workers}"
    seen = "".join(f"\nrank {r}: {' and '.join(map(str, p)):.200}" for r, p in enumerate(parts))
    require(
        all(0 <= item < size for share in shares for item in share),
        f"{setting}, some items are not in `range(size)`.{seen}",
    )
    if workers:
        require(
            not all(rank[0] and rank[0] == rank[1] for rank in parts),
            f"{setting}, the workers of a rank all read the same items. Each must ask which "
            f"worker it is, in `__iter__`: `__init__` runs before there are any.{seen}",
        )
    report = audit_orders([shares], size)
    if not report.ok:
        raise Wrong(f"{setting}, {report.findings[0].message}{seen}")
    require(sum(map(len, shares)) == size, f"{setting}, do not pad or drop any item.{seen}")
    require(
        all(part for rank in parts for part in rank),
        f"{setting}, a worker got nothing. Divide the share, and let none read it all.{seen}",
    )
