# %% hints
# - `result = weights` makes no new tensor. Which tensor does `/=` then write into?
# - `x /= 2` writes into `x`. `x / 2` makes a new tensor, and leaves `x` alone.
# %% explanation
# `weights / 2` puts its result in new memory, while `/=` writes into memory that the caller also
# holds. A function cannot know who else holds its argument, so it should write into it only when
# that is its stated job.

# %% given
import torch


# %% starter
def halved(weights):
    result = weights
    result /= 2
    return result


# %% solution
def halved(weights):
    return weights / 2


# %% check
from collections.abc import Callable

from ....memory import relation
from ....practice import require


def check(answer: Callable[[torch.Tensor], torch.Tensor]) -> None:
    for shape in [(3,), (2, 4), ()]:
        weights = torch.randn(shape)
        before = weights.clone()
        result = answer(weights)
        require(
            isinstance(result, torch.Tensor),
            f"Expected a tensor back, but got {type(result).__name__}. Is a `return` missing?",
        )
        require(
            weights.equal(before),
            "The caller's tensor changed. Some line still writes into its memory.",
        )
        require(
            relation(result, weights) == "separate",
            "The result is the caller's own memory, with nothing halved.",
        )
        require(
            result.shape == before.shape and torch.allclose(result.float(), before / 2),
            "The caller's tensor is safe, but the result is not half of it.",
        )
