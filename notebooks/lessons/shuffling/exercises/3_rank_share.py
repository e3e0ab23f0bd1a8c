# %% hints
# - Shuffle with the seed `seed + epoch`, as the cell that makes `dealt` does. Then count the items
#   that each rank gets: `size / replicas`, rounded down with `drop_last` and otherwise up.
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
from unittest import mock

from torch.utils.data import DistributedSampler

from torchbook.lab.kit import Trial, expect, require

from . import indices, sampler

# By size, replicas, seed, epoch and drop_last. Each case adds one thing to those before it.
_CASES = {
    (12, 1, 0, 0, False): "[other-order] This is not the order of `torch.randperm`, for seed 0.",
    (12, 1, 7, 3, False): "[other-seed] Seed 0 is right. This is not the order for `seed + epoch`.",
    (12, 3, 5, 1, False): "[dealing] One rank is right. Several take items in turn from one order.",
    (
        10,
        4,
        0,
        2,
        False,
    ): "[padding] It is right when the items divide evenly. These do not: shuffle "
    "them, and then pad the order with its own first items.",
    (11, 4, 3, 0, True): "[cut] Padding is right. With `drop_last`, cut the order's end instead.",
    (12, 4, 1, 1, True): "[level-cut] The ranks are level already, so `drop_last` drops nothing.",
    (3, 8, 2, 4, False): "[long-padding] The padding has to go through the order more than once.",
    (1, 3, 2, 4, False): "[one-item] With one item, every rank gets that item.",
    (2, 5, 2, 4, True): "[all-cut] With `drop_last` and more ranks than items, no rank gets any.",
}


def check(answer: Trial) -> None:
    for (size, replicas, seed, epoch, drop_last), mistake in _CASES.items():
        note = f"the shuffled order is {list(sampler(size, 1, 0, epoch, seed=seed))}"
        for rank in range(replicas):
            expected = list(sampler(size, replicas, rank, epoch, seed=seed, drop_last=drop_last))
            torch.rand(1)  # so that the state is not one that the answer could set again
            before, real = torch.get_rng_state(), DistributedSampler.__iter__
            with mock.patch.object(DistributedSampler, "__iter__", autospec=True) as spy:
                spy.side_effect = real
                result = indices(answer(size, replicas, rank, seed, epoch, drop_last, note=note))
            said = (
                "[uses-the-class] Shuffle, pad and deal for yourself, without `DistributedSampler`."
            )
            require(not spy.called, said, "no use of that class", "a pass over one")
            said = (
                "[global-generator] Your function used or seeded the global generator, which "
                "dropout and everything else also hold. Give `randperm` a `torch.Generator` of "
                "its own."
            )
            require(torch.get_rng_state().equal(before), said, "its state as before", "a new state")
            if size % replicas == 0 and not drop_last and len(result) != len(expected):
                mistake = (
                    "[share-size] The ranks are level with no padding and no cut, so each share "
                    f"should have {len(expected)} items."
                )
            order, each = list(sampler(size, 1, 0, epoch, seed=seed)), len(expected)
            suspects = {
                "[blocks] The shuffle is right, but each rank takes one block of it. The ranks "
                "should take items in turn.": order[rank * each : (rank + 1) * each],
                "[epoch-ignored] The share has the right length, but its seed leaves out the "
                "epoch.": list(sampler(size, replicas, rank, 0, seed=seed, drop_last=drop_last)),
            }
            if rank:
                suspects[
                    "[rank-in-seed] Each rank shuffles with a seed of its own, so the shares "
                    "overlap. Leave `rank` out of the seed."
                ] = list(
                    sampler(size, replicas, rank, epoch, seed=seed + rank, drop_last=drop_last)
                )
            if size != 12:
                generator = torch.Generator().manual_seed(seed + epoch)
                resized = torch.randperm(each * replicas, generator=generator) % size
                suspects = {
                    f"[resized-first] You {'cut' if drop_last else 'padded'} the items before the "
                    "shuffle, which gives another order. Shuffle exactly `size` items "
                    "first.": resized[rank::replicas].tolist()
                }
            expect(result, expected, mistake, suspects if size >= 10 else None)
