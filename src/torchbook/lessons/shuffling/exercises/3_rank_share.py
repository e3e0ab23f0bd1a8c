# %% hints
# - Start from the three steps above, with the seed `seed + epoch`. Then work out how many items
#   each rank gets: `size / replicas`, rounded down with `drop_last` and otherwise up.
# - With 2 items and 5 ranks, the order has to be repeated more than once. Place `i` of an endlessly
#   repeated order is `order[i % size]`.
# %% explanation
# The result depends on the arguments alone, which is why ranks can agree without a word between
# them, and why any epoch can be had again. Padding and dropping are one idea: read the order as a
# loop, and stop when every rank has its number of items.

# %% given
import torch


# %% starter
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    """The list of indices that `rank` sees in `epoch`."""
    ...


# %% solution
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    generator = torch.Generator().manual_seed(seed + epoch)
    order = torch.randperm(size, generator=generator).tolist()
    each = size // replicas if drop_last else (size + replicas - 1) // replicas
    return [order[i % size] for i in range(rank, each * replicas, replicas)]


# %% check
from ....practice import require
from . import Answer, shared_indices, shared_sampler


def check(answer: Answer) -> None:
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
            expected = list(
                shared_sampler(size, replicas, rank, epoch, seed=seed, drop_last=drop_last)
            )
            torch.rand(1)  # so that the state is not one that the answer could set again
            before = torch.get_rng_state()
            result = shared_indices(answer(*arguments))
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
