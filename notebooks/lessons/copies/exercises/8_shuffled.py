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
from torchbook.lab.kit import Trial, expect, numbers, of_type, require, tensor_of


def check(answer: Trial) -> None:
    answer.explain(
        {"out of bounds": "[row-count] An index is too large. There are `len(data)` rows."}
    )
    for data in [torch.randperm(12), numbers(10, 2), numbers(8, 2, 2), numbers(9).double()]:
        before, rows = data.clone(), data.tolist()
        result = of_type(answer(data), torch.Tensor, "a tensor")
        mistake = (
            "[none-index] The result has a new first dimension, as `data[None]` has. "
            "`random.shuffle` works in place, and returns `None`."
        )
        require(result.shape != (1, *data.shape), mistake, tuple(data.shape), tuple(result.shape))
        tensor_of(result, data.shape)
        expect(data, before, "[caller-changed] The caller's tensor changed. Leave it in its order.")
        expected, got = "each row of data once", result.tolist()
        mistake = (
            "[rows-broken] The result has rows that were not in the data. Move whole rows, "
            "unchanged."
        )
        require(all(row in rows for row in got), mistake, expected, got)
        kept = sum(row in got for row in rows)
        mistake = (
            f"[rows-lost] Only {kept} of the {len(rows)} rows are left, and some appear twice. "
            "Random indices that can repeat do that, and so do swaps through views, as in "
            "`random.shuffle`."
        )
        require(kept == len(rows), mistake, expected, got)
        require(result.dtype == data.dtype, "[dtype] The dtype changed.", data.dtype, result.dtype)
    # A fair shuffle misses one of the six orders here about once in 500 million checks.
    orders = sorted({tuple(answer(torch.arange(3)).tolist()) for _ in range(120)})
    answer.then("# 120 times")
    expected = "all 6 orders"
    mistake = (
        "[unshuffled] The rows came back in their old order. Either nothing was shuffled, or the "
        "list or copy that was shuffled is not the one that you return."
    )
    moves = answer.answer(torch.arange(20)).tolist() != list(range(20))  # 3 rows may stay by chance
    require(moves or orders != [(0, 1, 2)], mistake, expected, orders)
    mistake = (
        "[one-order] Every call gave the same order. A seed that is set in each call does that, "
        "and so does a new `torch.Generator()`, which always starts from the same seed."
    )
    require(len(orders) > 1, mistake, expected, orders)
    require(
        len(orders) == 6,
        "[some-orders] The order varies, but some orders never come.",
        expected,
        orders,
    )
