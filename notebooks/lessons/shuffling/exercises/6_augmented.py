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
import itertools
from collections.abc import Iterable

from torchbook.lab.kit import Trial, expect, require

from ..workers import loading
from . import number

_ITEMS = [0, 1, 2, 3]
_ERRORS = {
    "SemLock": (
        "[forked-lock] A lock that was made for forked processes cannot go to these workers. Pass "
        "`lock=False` to `Value`, or use a shared tensor."
    ),
    **dict.fromkeys(
        ["SeedSequence", "len() of a 0-d tensor"],
        "[tensor-seed] NumPy takes plain integers as a seed. `int(tensor)` gives one.",
    ),
}


def check(answer: Trial) -> None:
    answer.explain(_ERRORS)
    first = _noise(answer, 0, 0, _ITEMS)
    mistake = (
        "[unrepeatable] Two data sets with one seed gave different noise, so a run could not be "
        "repeated."
    )
    expect(_noise(answer, 0, 0, _ITEMS), first, mistake)
    mistake = (
        "[kept-generator] An item's noise depends on which items were drawn before it, and so on "
        "which worker gets it. A generator that is kept between calls remembers them."
    )
    expect(_noise(answer, 0, 0, _ITEMS[::-1]), first[::-1], mistake)
    dataset = answer(0)
    answer.then(f"set_epoch(0)  # twice, and then read the items {_ITEMS}")
    dataset.set_epoch(0)
    dataset.set_epoch(0)
    mistake = (
        "[counts-calls] Setting the same epoch again changed the noise. `set_epoch` should store "
        "`epoch`, and not count its calls."
    )
    expect([number(dataset[index]) for index in _ITEMS], first, mistake)
    for name, seed, epoch in [("index", 0, 0), ("epoch", 0, 1), ("seed", 1, 0)]:
        noise = _noise(answer, seed, epoch, _ITEMS)
        varies = len(set(noise)) > 1 if name == "index" else noise != first
        mistake = f"[{name}-ignored] The noise does not depend on `{name}`."
        require(varies, mistake, f"new noise for each {name}", noise)

    owners: dict[float, tuple[int, ...]] = {}
    for case in itertools.product(
        [0, 1, 11], [0, 1, 2, 11], [0, 1, 2, 11, 10, 100, 1000, 10**4, 10**5]
    ):
        [value] = _noise(answer, case[0], case[1], case[2:])
        require(
            0 <= value < 1, "[outside] Keep the noise between 0 and 1.", "from 0 up to 1", value
        )
        mistake = (
            f"[seeds-collide] (seed, epoch, index) = {case} has the same noise as "
            f"{owners.get(value)}. Are the three joined into one number, which is the same for "
            "both?"
        )
        require(owners.setdefault(value, case) == case, mistake, "another number", value)
    _check_in_workers(answer)


def _noise(answer: Trial, seed: int, epoch: int, indices: Iterable[int]) -> list[float]:
    dataset = answer(seed)
    answer.then(f"set_epoch({epoch})  # and then read the items {list(indices)}")
    dataset.set_epoch(epoch)
    return [number(dataset[index]) for index in indices]


def _check_in_workers(answer: Trial) -> None:
    wanted = {epoch: _noise(answer, 5, epoch, _ITEMS) for epoch in (0, 4, 1, 9)}
    dataset = answer(5)
    private = [t for t in vars(dataset).values() if torch.is_tensor(t) and not t.is_shared()]
    before = [tensor.clone() for tensor in private]
    answer.then("set_epoch(4)")
    dataset.set_epoch(4)
    mistake = (
        "[not-shared] `set_epoch` writes into a tensor that is not in shared memory, so a worker "
        "that starts by `fork` would keep an old copy. Call `share_memory_()` on it in `__init__`."
    )
    require(all(map(torch.equal, private, before)), mistake, "is_shared() is True", "False")

    answer.then(f"set_epoch(1)  # and then read the items {_ITEMS}")
    dataset.set_epoch(1)
    mistake = (
        "[earlier-epochs] The noise of epoch 1 depends on the epochs that were set before it. "
        "`set_epoch` should replace the epoch, and not add to it or count the calls."
    )
    expect([number(dataset[index]) for index in _ITEMS], wanted[1], mistake)

    dataset, other = answer(5), answer.answer(6)
    with loading(dataset, 2, sampler=_ITEMS, persistent_workers=True) as loader:
        for epoch in [0, 4, 1]:
            answer.then(f"set_epoch({epoch})  # and then read {_ITEMS} in two persistent workers")
            dataset.set_epoch(epoch)
            other.set_epoch(9)
            suspects = {
                f"[stale-epoch] It is right with no workers, but `set_epoch({epoch})` did not "
                "reach them. It has to write into shared memory that was made in "
                "`__init__`.": wanted[0],
                "[shared-by-all] The workers used epoch 9, which was set on another data set. "
                "Each needs shared memory of its own.": wanted[9],
            }
            mistake = (
                "[differs-in-worker] An item's noise is not the same in a worker as outside one. "
                "The worker's id, its seed, a class attribute and `hash` of a string can all "
                "differ there."
            )
            expect([number(item) for item in loader], wanted[epoch], mistake, suspects)
