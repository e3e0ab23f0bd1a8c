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
from torchbook.lab.kit import NO_GRAD, Trial, expect, memory, numbers, same


def check(answer: Trial) -> None:
    answer.explain(NO_GRAD)
    for first, second, note in [
        (numbers(3), -numbers(3), ""),
        (numbers(2, 4) * 1e9, numbers(2, 4) / 7, ""),
        (numbers(2).double() / 3, numbers(2).double() / 7, ""),
        (numbers(3, 2).t(), -numbers(2, 3), ""),
        (numbers(2), -numbers(2), "b is frozen"),
        (numbers(2), -numbers(2), "a is frozen"),
    ]:
        trainable = {name: note != f"{name} is frozen" for name in "ab"}
        a, b = map(torch.nn.Parameter, (first, second), trainable.values())
        views, old_a, old_b = (a.detach(), b.detach()), a.tolist(), b.tolist()
        answer(a, b, note=note)
        one_side = (
            "[one-side] `{0}` is right, but `{1}` has its old values. Either nothing wrote into "
            "`{1}`, as `{1} = ...` only moves a name, or it was written from memory that `{0}` "
            "shares, after `{0}` had been overwritten."
        )
        suspects = {
            "[unwritten] The caller's parameters are as they were. `a = ...` and `return` write "
            "nothing into them.": {"a": old_a, "b": old_b},
            one_side.format("a", "b"): {"a": old_b, "b": old_b},
            one_side.format("b", "a"): {"a": old_a, "b": old_a},
        }
        mistake = "[other-values] The values changed, but are not swapped."
        slack = 1e-6 * torch.tensor(old_a).abs().max().item()
        if same(a, a.new_tensor(old_b), slack) and same(b, b.new_tensor(old_a), slack):
            mistake = (
                "[digits-lost] The values are swapped, but digits are lost. A sum of the two "
                "does that, and so does a spare of another dtype."
            )
        expect({"a": a.tolist(), "b": b.tolist()}, {"a": old_b, "b": old_a}, mistake, suspects)
        for name, now, view in zip("ab", (a, b), views, strict=True):
            mistake = (
                f"The values are swapped, but `{name}` was pointed at other memory, so a view "
                "taken earlier does not follow it. Write into the memory that it has."
            )
            memory(True, mistake, **{name: now, "earlier_view": view})
        flags = {"a": a.requires_grad, "b": b.requires_grad}
        mistake = "[requires-grad] The values are swapped, but a `requires_grad` is not as it was."
        expect(flags, trainable, mistake)
