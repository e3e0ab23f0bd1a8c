# %% hints
# - The names `a` and `b` belong to your function. To reach the caller, write into the memory with
#   `copy_`, under `torch.no_grad()`.
# - After `a.copy_(b)`, the old values of `a` are gone. Keep a real copy of them first.
# %% explanation
# The parameters keep their objects and their memory, so the model, the optimizer and every view go
# on seeing them. The spare has to be a real copy: a second name or a `detach()` would be
# overwritten along with `a`. Part 6 shows `random.shuffle` losing rows in that way.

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
from torchbook.lab.kit import NO_GRAD, Trial, expect, memory, numbers


def check(answer: Trial) -> None:
    answer.explain(NO_GRAD)
    for shape in [(3,), (2, 4)]:
        a, b = (torch.nn.Parameter(values.clone()) for values in numbers(2, *shape) / 2)
        views, old_a, old_b = (a.detach(), b.detach()), a.tolist(), b.tolist()
        answer(a, b)
        one_side = (
            "`{0}` is right, but `{1}` has its old values. Either nothing wrote into `{1}`, as "
            "`{1} = ...` only moves a name, or it was written from memory that `{0}` shares, after "
            "`{0}` had been overwritten."
        )
        suspects = {
            "The caller's parameters are as they were. `a = ...` and `return` write nothing into "
            "them.": {"a": old_a, "b": old_b},
            one_side.format("a", "b"): {"a": old_b, "b": old_b},
            one_side.format("b", "a"): {"a": old_a, "b": old_a},
        }
        mistake = "The values changed, but are not swapped."
        expect({"a": a.tolist(), "b": b.tolist()}, {"a": old_b, "b": old_a}, mistake, suspects)
        for name, now, view in zip("ab", (a, b), views, strict=True):
            mistake = (
                f"The values are swapped, but `{name}` was pointed at other memory, so a view "
                "taken earlier does not follow it. Write into the memory that it has."
            )
            memory(True, mistake, **{name: now, "earlier_view": view})
            expect(now.requires_grad, True, f"`{name}` no longer requires grad.")
