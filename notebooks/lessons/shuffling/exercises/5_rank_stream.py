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
from typing import Any

from torchbook.lab.kit import Trial, require

from ..workers import read_streams
from . import ENDLESS, indices

_NO_ITERATOR = dict.fromkeys(
    ["non-iterator", "must return an iterator"],  # Python 3.15 has the second wording
    "[no-iterator] `__iter__` must return an iterator: use `iter(...)` or `yield`.",
)
_NO_WORKER = {
    "'NoneType' object has no attribute": (
        "[no-worker] With no workers, `get_worker_info()` is `None`. The stream should then yield "
        "the rank's whole share."
    )
}


def check(answer: Trial) -> None:
    jobs = [(31, 2), (43, 3), (16, 1), (2, 3)]
    for workers in [0, 3]:
        streams = [answer(size, count, rank) for size, count in jobs for rank in range(count)]
        bases = [base.__name__ for base in type(streams[0]).__bases__]
        mistake = "[base-class] Keep `IterableDataset` as its base."
        require(isinstance(streams[0], IterableDataset), mistake, "IterableDataset", bases)
        answer.explain(_NO_ITERATOR if workers else _NO_ITERATOR | _NO_WORKER)
        answer.steps = [f"# (size, replicas) is each of {jobs}, and num_workers={workers}"]
        passes = read_streams(streams * 2, workers, ENDLESS)
        ranks = iter(passes)
        for size, replicas in jobs:
            answer.steps = [f"RankStream({size=}, {replicas=}, rank)  # with num_workers={workers}"]
            _judge(answer, [next(ranks) for _ in range(replicas)], size)
        answer.steps = [f"# two passes over one stream, with num_workers={workers}"]
        mistake = (
            "[second-pass] The first pass is right, but the second is not: `__iter__` changes the "
            "stream."
        )
        for first, second in zip(passes, ranks, strict=False):
            require(list(map(sorted, first)) == list(map(sorted, second)), mistake, first, second)


def _judge(answer: Trial, parts: list[list[list[Any]]], size: int) -> None:
    """`parts[rank][worker]` is what one copy of the stream gave."""
    for rank, copies in enumerate(parts):
        answer.then(f"# rank {rank} gave {{}}", copies if len(copies) > 1 else copies[0])
    shares = [indices([item for part in rank for item in part], "The stream") for rank in parts]
    seen = sorted(item for share in shares for item in share)

    def need(condition: Any, mistake: str) -> None:
        require(condition, mistake, f"each of 0 to {size - 1} once", seen)

    need(all(0 <= item < size for item in seen), "[outside] Some items are not in `range(size)`.")
    need(
        not any(len(rank) > 1 and rank[0] and rank[0] == rank[1] for rank in parts),
        "[workers-alike] The workers of a rank read the same items. Each must ask which worker it "
        "is, in `__iter__`: `__init__` runs before there are any.",
    )
    need(
        all(len(set(share)) == len(share) for share in shares),
        "[seen-twice] A rank sees some items twice.",
    )
    mistake = "[ranks-overlap] Some items are seen by more than one rank."
    starts = [part[0] for rank in parts for part in rank if part]
    if len(set(starts)) < len(starts):
        mistake += (
            " [one-start] Two copies start at one item. Each pair of rank and worker needs its "
            "own start."
        )
    need(len(set(seen)) == len(seen), mistake)
    need(len(seen) == size, f"[unseen] {sorted(set(range(size)) - set(seen))} are seen by no rank.")
    counts = [[len(part) for part in rank] for rank in parts]
    mistake = "[idle] Every item is seen once, but a worker or a rank does none of the work."
    require(size < 10 or all(map(all, counts)), mistake, "some items for each", counts)
