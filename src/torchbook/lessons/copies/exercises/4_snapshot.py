# %% hints
# - Two links have to be cut: the memory, and the path that gradients take.
# - The picture above has one tensor with its own block and no dashed arrow. How was it made?
# %% explanation
# `detach` cuts the autograd link and `clone` makes new memory, and neither does the other's job.
# Either order works; detaching first saves autograd from recording a step that is about to be
# dropped.

# %% given

import torch


# %% starter
def snapshot(tensor):
    """The same values and dtype, sharing nothing with `tensor`, and needing no gradient."""
    ...


# %% solution
def snapshot(tensor):
    return tensor.detach().clone()


# %% check
from ....memory import relation
from ....practice import require
from ....practice.expecting import explaining, tensor_of
from . import Answer


def check(answer: Answer) -> None:
    weight = torch.nn.Parameter(torch.randn(2, 3))
    plain = [torch.randn(4, dtype=torch.float64), torch.randint(9, (3,)), torch.randn(())]
    for tensor in [weight, *plain, weight.t(), weight * 2]:
        before, needed_grad = tensor.detach().clone(), tensor.requires_grad
        mistakes = {
            "graph leaves": "`deepcopy` refuses a tensor that was computed from others, such as "
            "`weight * 2`."
        }
        with explaining(mistakes, RuntimeError):
            result = tensor_of(answer(tensor), before.shape)
        require(
            tensor.equal(before) and tensor.requires_grad == needed_grad,
            "The original changed. A snapshot should leave it as it was, still being trained.",
        )
        require(
            result.dtype == before.dtype,
            f"A {before.dtype} tensor came back as {result.dtype}. Keep the dtype.",
        )
        require(result.equal(before), "The values of your snapshot differ from the original's.")
        require(
            relation(result, tensor) == "separate",
            "The values match, but your snapshot shares memory with `tensor`, so the next "
            "optimizer step will change it too. Which call makes new memory?",
        )
        require(
            result.grad_fn is None,
            "The memory is your own, but gradients still flow from your snapshot back to "
            "`tensor`. Which call cuts that link?",
        )
        require(
            not result.requires_grad,
            "The copy is independent, but it still requires grad, so every use of it would "
            "build a graph. A snapshot is only a record.",
        )
