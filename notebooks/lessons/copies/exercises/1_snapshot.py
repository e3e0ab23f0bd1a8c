# %% hints
# - Two links have to be cut: the memory, and the path that gradients take.
# - In the picture under "The autograd link", one copy has its own block and no dashed arrow. How
#   was it made?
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
from torchbook.lab.kit import Trial, expect, memory, numbers, require

_ERRORS = {
    "graph leaves": "[deepcopy-refused] `deepcopy` refuses a tensor that was computed from others.",
    "BFloat16": "[through-numpy] NumPy has no bfloat16. Make the copy in torch.",
    "that requires grad": "[through-numpy] `numpy()` refuses a tensor that is in autograd's graph.",
    "flags of leaf": "[flag-not-detach] `requires_grad` cannot be switched off on a tensor that "
    "was computed from others. Which call cuts the link?",
}


def check(answer: Trial) -> None:
    answer.explain(_ERRORS)
    weight = torch.nn.Parameter(numbers(2, 3))
    for tensor, note in [
        (weight, "a parameter"),
        (numbers(4).double() / 3, ""),
        (torch.tensor([7, 2**40 + 1]), "counters, in int64"),
        (torch.tensor(0.5), ""),
        (numbers(3) > 1, "a mask"),
        (numbers(3).bfloat16(), ""),
        (weight.t(), "weight.t(), for a parameter"),
        (weight * 2, "weight * 2, for a parameter"),
    ]:
        before, needed_grad = tensor.detach().clone(), tensor.requires_grad
        result = answer(tensor, note=note)
        expect(tensor, before, "[caller-changed] The values of the original changed.")
        expect(
            tensor.requires_grad,
            needed_grad,
            "[caller-flag-changed] `requires_grad` of the original changed.",
        )
        expect(
            result, before, "[other-values] The values of your snapshot differ from the original's."
        )
        mistake = (
            "The values match, but your snapshot shares memory with `tensor`, so the next "
            "optimizer step will change it too. `detach()`, `.data`, `cpu()` and `contiguous()` "
            "can all keep that memory. Which call always makes new memory?"
        )
        memory(False, mistake, tensor=tensor, result=result)
        mistake = (
            "[still-in-graph] The memory is your own, but your snapshot is still in autograd's "
            "graph, so gradients still flow back from it. Which call cuts that link?"
        )
        require(result.grad_fn is None, mistake, "no grad_fn", result.grad_fn)
        mistake = (
            "[requires-grad] The copy is independent, but it still requires grad. A snapshot is "
            "only a record."
        )
        expect(result.requires_grad, False, mistake)
