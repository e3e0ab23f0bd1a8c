# %% hints
# - Keep `delta` on the module, and put the inverse in one method that both `__init__` and
#   `set_data` call. Then the two cannot disagree.
# - `set_data` should write into the parameter that exists: `copy_`, under `torch.no_grad()`.
# - Before the logarithm, clamp `data + delta` to at least `torch.finfo(data.dtype).tiny`. This
#   clamp is harmless, as it runs before training and no gradient passes through it.
# %% explanation
# One inverse serves the constructor and the setter, so a fix to it reaches both. The parameter is
# made once and only ever written into, so whoever holds it stays up to date.

# %% given
import torch
from torch import nn


# %% starter
class Positive(nn.Module):
    """A value that is never negative. By default it starts at one."""

    def __init__(self, data=None, delta=1e-8):
        super().__init__()
        data = torch.zeros(1) if data is None else data
        self.raw = nn.Parameter((data + delta).log())

    def forward(self):
        return self.raw.exp()

    def set_data(self, data):
        self.raw = nn.Parameter((data + 1e-8).log())


# %% solution
class Positive(nn.Module):
    def __init__(self, data=None, delta=1e-8):
        super().__init__()
        self.delta = delta
        self.raw = nn.Parameter(self.inverse(torch.ones(1) if data is None else data))

    def inverse(self, data):
        return (data + self.delta).clamp(min=torch.finfo(data.dtype).tiny).log()

    def forward(self):
        return self.raw.exp()

    def set_data(self, data):
        with torch.no_grad():
            self.raw.copy_(self.inverse(data))


# %% check
from typing import Any

from torchbook.lab.kit import NO_GRAD, Trial, expect, gradient, numbers, require

from . import made, require_follows


def check(answer: Trial) -> None:
    mistake = (
        "[truth-of-tensor] A tensor of several values is neither true nor false. Ask `data is "
        "None`."
    )
    answer.explain(NO_GRAD | {"is ambiguous": mistake})
    for shape, delta in [((3,), 1e-8), ((2, 2), 0.25)]:
        start, later = numbers(*shape) + 2, numbers(*shape) / 2
        module, raw = made(answer, start, delta)
        _returns(module, start, delta, "The constructor", {})
        _set_data(answer, module, later)
        mistake = (
            "[new-parameter] `set_data` makes a new `Parameter`, so an optimizer made earlier "
            "would go on holding the old one. Write into the one that exists."
        )
        require([*map(id, module.parameters())] == [id(raw)], mistake, "the same object", "another")
        unchanged = {
            "[unwritten] `set_data` did not change the value that `forward` returns.": start + delta
        }
        _returns(module, later, delta, "`set_data`", unchanged)
        gradient(module(), raw, "After `set_data`, the parameter gets no gradient.")
        value = require_follows(answer, module, raw, -10)
        require(
            (value >= 0).all(), "[negative] A step made the result negative.", "0 or more", value
        )

    mistake = "[default] With no data, the module does not start at one, as its docstring promises."
    expect(answer()(), torch.ones(1), mistake, within=1e-3)
    small = torch.full((2,), 1e-5)
    mistake = (
        "[coarse-margin] A small float32 start does not come back. A margin for float16 is too "
        "coarse for it, and so is adding float32's `eps`, which is 1.2e-7."
    )
    expect(made(answer, small)[0](), small, mistake, within=5e-8)
    zero = torch.zeros(2, dtype=torch.float16)
    for start in (zero, zero + 1):
        module, raw = made(answer, start)
        if start is not zero:
            _set_data(answer, module, zero)
        route = "the constructor" if start is zero else "`set_data`"
        mistake = (
            f"[float16-zero] Through {route}, a float16 zero gets an infinite raw value or no "
            "gradient. That type holds nothing between 0 and 6e-8, so it needs a margin that it "
            "can hold, applied before the logarithm."
        )
        gradient(module(), raw, mistake)
        expect(
            module(),
            zero,
            "[wide-margin] A float16 zero comes back as more than 0.001.",
            within=1.001e-3,
        )


def _set_data(answer: Trial, module: Any, data: torch.Tensor) -> None:
    answer.then("set_data({})", data)
    module.set_data(given := data.clone())
    expect(
        given,
        data,
        "[caller-changed] The caller's `data` changed. `set_data` writes into its memory.",
    )


def _returns(module: Any, data: torch.Tensor, delta: float, route: str, suspects: Any) -> None:
    suspects = suspects | {
        f"[delta-ignored] {route} ignores `delta`.": data,
        "[delta-twice] `delta` is added twice.": data + 2 * delta,
        f"[no-inverse] {route} stores the value, not its logarithm.": (data + delta).exp(),
    }
    mistake = f"[other-values] {route} does not make the module return `data + delta`."
    expect(module(), data + delta, mistake, suspects, within=1e-3, of="The result of `forward`")
