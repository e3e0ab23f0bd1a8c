# %% hints
# - A generator that is kept has state, and each worker has a copy of that state. Keep none: make a
#   new generator for each item.
# - Seed it with a list of the three numbers, `np.random.default_rng([a, b, c])`. They must be plain
#   integers: `int(tensor)` gives one.
# - The epoch still has to reach persistent workers. Hold it as `SharedShuffled` does.
# %% explanation
# The only state left is the epoch, and that is shared. Everything else follows from the seed and
# the index, so it no longer matters which worker makes an item, how many there are, or whether the
# job was stopped on the way. A list keeps the three numbers apart, where a sum would confuse epoch
# 1 of item 0 with epoch 0 of item 1.

# %% given

import numpy as np
import torch
from torch.utils.data import Dataset


# %% starter
class Augmented(Dataset):
    def __init__(self, seed):
        self.seed = seed
        self.epoch = 0
        self.rng = np.random.default_rng(seed)

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __getitem__(self, index):
        return self.rng.random()


# %% solution
class Augmented(Dataset):
    def __init__(self, seed):
        self.seed = seed
        self.epoch = torch.tensor(0).share_memory_()

    def set_epoch(self, epoch):
        self.epoch.fill_(epoch)

    def __getitem__(self, index):
        return np.random.default_rng([self.seed, int(self.epoch), index]).random()


# %% check
from collections.abc import Iterable

from ....practice import require
from ....practice.expecting import explaining
from . import Answer, shared_number


def check(answer: Answer) -> None:
    from ..workers import loading

    def noise(seed: int, epoch: int, indices: Iterable[int]) -> list[float]:
        dataset = answer(seed)
        dataset.set_epoch(epoch)
        return [shared_number(dataset[index]) for index in indices]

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
                seen = [shared_number(item) for item in loader]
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
