import itertools
import math
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

import torch
from torch.utils.data import BatchSampler, DistributedSampler, IterableDataset

from ...diagnostics.orders import audit_orders
from ...practice import Exercises, Wrong, require
from ...practice.expecting import explaining

EXERCISES = Exercises(__file__)
Answer = Callable[..., Any]
_ENDLESS = 1000  # more items than any check asks for


def _sampler(size: int, replicas: int, rank: int, epoch: int = 0, **options: Any) -> Any:
    sampler: Any = DistributedSampler(range(size), replicas, rank, **options)  # type: ignore[arg-type]
    sampler.set_epoch(epoch)
    return sampler


def _entries(result: Any, what: str) -> list[Any]:
    require(result is not None, f"Expected {what}, but got `None`. Is a `return` missing?")
    result = result.tolist() if hasattr(result, "tolist") else result
    require(isinstance(result, Iterable), f"Expected {what}, but got a {type(result).__name__}.")
    return list(itertools.islice(result, _ENDLESS))


def _indices(result: Any) -> list[int]:
    entries = _entries(result, "a list of indices")
    for entry in entries:
        require(
            hasattr(entry, "__index__"),
            f"Expected a list of indices, but it holds a {type(entry).__name__}.",
        )
    return [int(entry) for entry in entries]


def _number(result: Any) -> float:
    require(result is not None, "Expected a number, but got `None`. Is a `return` missing?")
    single = isinstance(result, Real) or math.prod(getattr(result, "shape", [0])) == 1
    require(single, f"Expected one number, but got a {type(result).__name__}.")
    return float(result.item() if hasattr(result, "item") else result)


EXERCISES.cpp(
    "reshuffled",
    title="Find the cause, and repair the loop",
    hints=[
        "`sampler` says that its epoch is 1, and the sampler that the loader resets says 0. Can "
        "those be one object?",
        "In C++, passing an object to a function copies it, unless the parameter is a reference. "
        "When does the loader get its sampler, and what is the epoch at that moment?",
        "One line has to move: make the loader after the epoch has been set.",
    ],
    explanation="`make_data_loader` keeps a copy of the sampler, so the epoch that counts is the "
    "one at the moment of that call. A loader that is made after `set_epoch` copies the new epoch.",
)
EXERCISES.cpp(
    "shared_epoch",
    title="A sampler whose copies share their epoch",
    hints=[
        "Only the member `wanted` and its two uses need to change. Which members of the struct "
        "in the prediction were shared by its copy?",
        "`std::make_shared<size_t>(0)` makes a number and a pointer to it. Call it once, where "
        "the member is declared, or the pointer leads nowhere and the program crashes. After "
        "that, read and write the number as `*wanted`.",
    ],
    explanation="The loader still copies the sampler, but a copy of the pointer leads to the same "
    "number. `*wanted = epoch` writes into it, whereas `wanted = ...` would rebind your pointer "
    "and leave the loader's behind. A static member would share too much: with every sampler.",
)


@EXERCISES.python(
    "rank_share",
    title="Write the distributed sampler",
    hints=[
        "Start from the three steps above, with the seed `seed + epoch`. Then work out how many "
        "items each rank gets: `size / replicas`, rounded down with `drop_last` and otherwise up.",
        "With 2 items and 5 ranks, the order has to be repeated more than once. Place `i` of an "
        "endlessly repeated order is `order[i % size]`.",
    ],
    explanation="The result depends on the arguments alone, which is why ranks can agree without "
    "a word between them, and why any epoch can be had again. Padding and dropping are one idea: "
    "read the order as a loop, and stop when every rank has its number of items.",
)
def rank_share(answer: Answer) -> None:
    require(
        "DistributedSampler" not in getattr(getattr(answer, "__code__", None), "co_names", ()),
        "Shuffle, pad and deal for yourself, without `DistributedSampler`.",
    )
    cases = [
        (12, 1, 0, 0, False, "Shuffle with `torch.randperm` and a seeded `torch.Generator`."),
        (12, 1, 7, 3, False, "The generator's seed should be `seed + epoch`."),
        (12, 3, 5, 1, False, "The ranks take items in turn, from one and the same order."),
        (10, 4, 0, 2, False, "Pad with items from the start of the order, to level the ranks."),
        (11, 4, 3, 0, True, "With `drop_last`, the order should be cut to level the ranks."),
        (12, 4, 1, 1, True, "The ranks are level already, so `drop_last` drops nothing."),
        (3, 8, 2, 4, False, "The padding may have to go through the order more than once."),
        (2, 5, 2, 4, True, "With `drop_last` and more ranks than items, no rank gets any."),
    ]
    for size, replicas, seed, epoch, drop_last, advice in cases:
        for rank in range(replicas):
            arguments = size, replicas, rank, seed, epoch, drop_last
            expected = list(_sampler(size, replicas, rank, epoch, seed=seed, drop_last=drop_last))
            torch.rand(1)  # so that the state is not one that the answer could set again
            before = torch.get_rng_state()
            result = _indices(answer(*arguments))
            require(
                torch.get_rng_state().equal(before),
                "Your function used or seeded the global generator, which dropout and everything "
                "else also hold. Give `randperm` a `torch.Generator` of its own.",
            )
            padded = size % replicas == 0 and len(expected) < len(result)
            padded = padded and result[: len(expected)] == expected
            why = "The ranks are level already, so they need no padding." if padded else advice
            require(
                result == expected,
                f"{why}\nrank_share{arguments}\nexpected {expected}\ngot      {result}",
            )


@EXERCISES.python(
    "exact_accuracy",
    title="Count each item once",
    hints=[
        "A padded item has the same index both times that it appears, though on different ranks.",
        "A dict keeps one value for each key. Fill one from all the ranks' reports.",
    ],
    explanation="The index says which results are of one item, wherever the padding put them, so "
    "this holds for any number of ranks, shuffled or not. It is a good reason to have a "
    "validation set return each item's index along with the item.",
)
def exact_accuracy(answer: Answer) -> None:
    for size, replicas, shuffle in [(10, 4, False), (23, 7, True), (3, 8, True), (12, 3, True)]:
        shares = [list(_sampler(size, replicas, rank, shuffle=shuffle)) for rank in range(replicas)]
        seen = list(itertools.chain(*shares))
        for right in [{shares[0][0], shares[1][0]}, set(torch.randperm(size)[::2].tolist())]:
            result = _number(answer([[(i, i in right) for i in share] for share in shares]))
            if math.isclose(result, len(right) / size, abs_tol=1e-5):
                continue
            mistakes = {
                sum(i in right for i in seen) / len(seen): "The padded items are counted twice.",
                len(right) / len(seen): "Divide by the number of different items.",
                sum(i in right for i in seen[:size]) / size: "The padding is not the last entries "
                "of the joined reports: it is spread over the ends of several ranks.",
                sum(i in right for i in seen) / size: "The number of items is right, but a "
                "padded item's result is still counted twice.",
                100 * len(right) / size: "Return a number from 0 to 1, not a percentage.",
            }
            known = (why for value, why in mistakes.items() if abs(value - result) < 1e-5)
            raise Wrong(
                f"{len(right)} of {size} items are right, on {replicas} ranks, so the accuracy is "
                f"{len(right) / size:.3f}, but you got {result:.3f}. "
                + next(known, "Count each index once, whichever ranks report it.")
            )


@EXERCISES.python(
    "rank_stream",
    name="RankStream",
    title="Split a stream between ranks and workers",
    hints=[
        "The starter already finds this rank's share. Every worker of the rank then reads all of "
        "that share, so divide it again.",
        "A `range` can be sliced like a list. `get_worker_info()` is `None` where there are no "
        "workers: treat that as worker 0 of 1.",
    ],
    explanation="There are `replicas * num_workers` copies of the stream, and each needs a part "
    "of its own. Dividing twice does that, and keeps a rank's share the same whatever its number "
    "of workers. The question has to be asked in `__iter__`: `__init__` runs before any worker "
    "exists.",
)
def rank_stream(answer: Answer) -> None:
    from .workers import read_streams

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
            ranks = iter(read_streams(streams, workers, _ENDLESS))
        for size, replicas in jobs:
            _judge_split([next(ranks) for _ in range(replicas)], size, workers)


def _judge_split(parts: list[list[list[Any]]], size: int, workers: int) -> None:
    """`parts[rank][worker]` is what one copy of the stream gave."""
    shares = [_indices(itertools.chain(*rank)) for rank in parts]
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


@EXERCISES.python(
    "augmented",
    name="Augmented",
    title="Noise that does not depend on the workers",
    hints=[
        "A generator that is kept has state, and each worker has a copy of that state. Keep "
        "none: make a new generator for each item.",
        "Seed it with a list of the three numbers, `np.random.default_rng([a, b, c])`. They must "
        "be plain integers: `int(tensor)` gives one.",
        "The epoch still has to reach persistent workers. Hold it as `SharedShuffled` does.",
    ],
    explanation="The only state left is the epoch, and that is shared. Everything else follows "
    "from the seed and the index, so it no longer matters which worker makes an item, how many "
    "there are, or whether the job was stopped on the way. A list keeps the three numbers apart, "
    "where a sum would confuse epoch 1 of item 0 with epoch 0 of item 1.",
)
def augmented(answer: Answer) -> None:
    from .workers import loading

    def noise(seed: int, epoch: int, indices: Iterable[int]) -> list[float]:
        dataset = answer(seed)
        dataset.set_epoch(epoch)
        return [_number(dataset[index]) for index in indices]

    items = range(6)
    first = noise(0, 0, items)
    require(
        first == noise(0, 0, items),
        "Two data sets with one seed gave different noise, so a run could not be repeated.",
    )
    require(
        first == noise(0, 0, reversed(items))[::-1],
        "An item's noise depends on which items were drawn before it, and so on which worker "
        "gets it. A generator that is kept between calls remembers them.",
    )
    require(len(set(first)) > 1, "Every item has the same noise. It should depend on `index`.")
    require(first != noise(0, 1, items), "Epoch 1 has the noise of epoch 0.")
    require(first != noise(1, 0, items), "Seed 1 has the noise of seed 0.")
    for indices, why in [
        (items, "Is the generator seeded with a sum or a product? Those confuse the three."),
        (
            [0, 10, 100, 1000, 10_000, 100_000],
            "It shows at large indices: `1000 * epoch + index` fails with over 1000 items.",
        ),
    ]:
        values = [x for seed in range(3) for epoch in range(3) for x in noise(seed, epoch, indices)]
        require(all(0 <= x < 1 for x in values), "Keep the noise between 0 and 1.")
        require(
            len(set(values)) == len(values),
            f"Different seeds, epochs and items have noise in common. {why}",
        )
    dataset = answer(5)
    private = [t for t in vars(dataset).values() if torch.is_tensor(t) and not t.is_shared()]
    before = [tensor.clone() for tensor in private]
    dataset.set_epoch(4)
    require(
        all(map(torch.equal, private, before)),
        "`set_epoch` writes into a tensor that is not in shared memory, so a worker that starts "
        "by `fork` would keep an old copy. Call `share_memory_()` on it in `__init__`.",
    )
    dataset = answer(5)
    with loading(dataset, 2, sampler=items, persistent_workers=True) as loader:
        for epoch in [0, 4, 1]:
            dataset.set_epoch(epoch)
            answer(6).set_epoch(9)  # another data set, which must not disturb this one
            mistakes = {
                "SemLock": "A lock that was made for forked processes cannot go to these workers. "
                "Pass `lock=False` to `Value`, or use a shared tensor."
            }
            with explaining(mistakes, RuntimeError):
                seen = [_number(item) for item in loader]
            expected = noise(5, epoch, items)
            require(
                seen == expected or epoch > 0 or seen == noise(5, 9, items),
                "An item's noise is not the same in a worker as outside one. It must not depend "
                "on the worker, nor on `hash` of a string, which differs between processes.",
            )
            require(
                seen == expected,
                f"It is right with no workers, but `set_epoch({epoch})` did not reach persistent "
                "workers. Each data set needs shared memory of its own, made in `__init__` and "
                "written into, not replaced.",
            )


@EXERCISES.python(
    "batches_from",
    title="Resume where the job stopped",
    hints=[
        "`done` counts batches over the whole job, and may be more than one epoch's worth. How "
        "many batches has an epoch, if the last one is short?",
        "`divmod(done, per_epoch)` gives the epoch to start in, and the batches to skip in it. "
        "Skip nothing in the epochs after that.",
    ],
    explanation="One number, kept by the training loop, is the whole state: the epoch and the "
    "place follow from it, and the order follows from the epoch. Only indices are skipped, so no "
    "item is loaded in vain. Give the result to a `DataLoader` as its `batch_sampler`.",
)
def batches_from(answer: Answer) -> None:
    cases = [
        (24, 4, 2, 0, "With nothing done, it should yield every batch of every epoch."),
        (24, 4, 1, 2, "It should leave out the first `done` batches: batches, not items."),
        (24, 4, 3, 2, "The first epoch resumes rightly, but the later epochs should be whole."),
        (24, 4, 4, 7, "Go on in the epoch reached, in its order. Each has `len(sampler)` items."),
        (24, 4, 3, 3, "The job stopped just as an epoch ended, and should begin the next."),
        (22, 4, 4, 7, "An epoch's short last batch counts as a batch too."),
        (30, 2, 2, 16, "The job had finished, so nothing is left."),
    ]
    for size, batch_size, epochs, done, advice in cases:
        samplers = [_sampler(size, 2, 1, epoch, seed=3) for epoch in range(epochs)]
        whole = [batch for one in samplers for batch in BatchSampler(one, batch_size, False)]
        result = answer(_sampler(size, 2, 1, seed=3), batch_size, epochs, done)
        batches = [_indices(batch) for batch in _entries(result, "batches")]
        require(
            batches == whole[done:],
            f"{advice}\nlen(sampler)={size // 2}, {batch_size=}, {epochs=}, {done=}\n"
            f"expected {whole[done:]}\ngot      {str(batches)[:300]}",
        )
