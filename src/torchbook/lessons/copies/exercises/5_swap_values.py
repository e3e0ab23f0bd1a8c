# %% hints
# - The names `a` and `b` belong to your function. To reach the caller, write into the memory with
#   `copy_`, under `torch.no_grad()`.
# - After `a.copy_(b)`, the old values of `a` are gone. Keep a real copy of them first.
# %% explanation
# The parameters keep their objects and their memory, so the model, the optimizer and every view go
# on seeing them. The spare has to be a real copy: a second name or a `detach()` would be
# overwritten along with `a`, as in the swap that broke `random.shuffle`.

# %% given
import torch


# %% starter
def swap_values(a, b):
    a, b = b, a


# %% solution
def swap_values(a, b):
    with torch.no_grad():
        old_a = a.clone()
        a.copy_(b)
        b.copy_(old_a)


# %% check
from ....memory import relation
from ....practice import require
from ....practice.expecting import explaining
from . import Answer


def check(answer: Answer) -> None:
    for shape in [(3,), (2, 4)]:
        a, b = (torch.nn.Parameter(torch.randn(shape)) for _ in range(2))
        views = a.detach(), b.detach()
        old_a, old_b = (view.clone() for view in views)
        mistakes = {
            "leaf Variable": "Autograd refused a write into a parameter. Say that it is not "
            "part of the computation, with `torch.no_grad()`."
        }
        with explaining(mistakes, RuntimeError):
            answer(a, b)
        require(
            not (a.equal(old_a) and b.equal(old_b)),
            "The caller's parameters are as they were. Assigning to `a` or `b` only moves your "
            "function's own names.",
        )
        require(
            not a.equal(b),
            "Both parameters now hold the same values. One of them was overwritten before its "
            "values were safe in memory of their own.",
        )
        require(
            torch.allclose(a, old_b, atol=1e-5) and torch.allclose(b, old_a, atol=1e-5),
            "The values changed, but are not swapped.",
        )
        require(
            relation(a, views[0]) == relation(b, views[1]) == "overlap",
            "The values are swapped, but by pointing the parameters at other memory. A view or a "
            "state dict taken earlier still sees the old values. Write into the memory they have.",
        )
        require(a.requires_grad and b.requires_grad, "A parameter no longer requires grad.")
