# %% hints
# - The clone protects the caller, but the swaps inside `random.shuffle` still go through views.
#   Shuffle something that is not a tensor.
# - `torch.randperm(len(data))` is a random order of the row numbers. Index with it.
# %% explanation
# Indexing with a tensor of row numbers reads from the old memory and writes to new, so no row is
# overwritten before it has been read. Every sampler in lesson 5 works this way: it shuffles
# indices, and never the data.

# %% given
import random

import torch


# %% starter
def shuffled(data):
    result = data.clone()
    random.shuffle(result)
    return result


# %% solution
def shuffled(data):
    return data[torch.randperm(len(data))]


# %% check
import numpy as np

from ....practice import require
from ....practice.expecting import tensor_of
from . import Answer


def check(answer: Answer) -> None:
    for data in [torch.randperm(30), torch.randn(25, 3), torch.randn(20, 2, 2)]:
        before = data.clone()
        rows = before.tolist()
        first, second = (tensor_of(answer(data), data.shape).tolist() for _ in range(2))
        require(data.equal(before), "The caller's tensor changed. Leave it in its order.")
        require(
            all(row in rows for row in first),
            "The result has rows that were not in the data. Move whole rows, not their elements.",
        )
        kept = sum(row in first for row in rows)
        require(
            kept == len(rows),
            f"Only {kept} of the {len(rows)} rows are left, and some appear twice. Each row must "
            "be taken exactly once, and read before anything overwrites it.",
        )
        require(first != rows, "The rows came back in their old order.")
        steps = np.diff([rows.index(row) for row in first])
        require((steps == 1).mean() < 0.7, "Most rows still follow their old neighbours.")
        require(first != second, "Two calls gave the same order. It should be random each time.")
