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
import math

from torch import nn

from ....practice import require
from ....practice.expecting import explaining, tensor_of
from . import Answer, shared_given, shared_has_gradient, shared_raw, shared_returns


def check(answer: Answer) -> None:
    for shape, delta in [((3,), 1e-8), ((2, 2), 0.25)]:
        start, later = torch.rand(shape) + 2, torch.rand(shape) + 0.1
        module = shared_given(answer, start, delta)
        raw = shared_raw(module)
        require(
            shared_returns(module, start + delta),
            f"With `delta={delta}`, a new module does not return `data + delta`.",
        )
        mistakes = {
            "leaf Variable": "Autograd refused a write into the parameter. Put it under "
            "`torch.no_grad()`."
        }
        with explaining(mistakes, RuntimeError):
            shared_given(module.set_data, later)
        require(
            shared_raw(module) is raw,
            "`set_data` makes a new `Parameter`, so an optimizer made earlier would go on "
            "holding the old one. Write into the one that exists.",
        )
        require(
            not shared_returns(module, start + delta),
            "`set_data` did not change the value. It has to write into the raw parameter.",
        )
        require(
            delta < 0.1 or not shared_returns(module, later),
            f"`set_data` ignores `delta`. With `delta={delta}` it should store the same raw value "
            "as the constructor would.",
        )
        require(
            shared_returns(module, later + delta),
            "After `set_data(data)` the module should return `data + delta`. Store its raw form.",
        )
        require(
            shared_has_gradient(module(), raw), "After `set_data`, the parameter gets no gradient."
        )
        raw.detach().sub_(10)
        require((module() >= 0).all(), "A step on the raw value made the result negative.")

    default = tensor_of(answer()(), (1,), "`forward`").item()
    require(
        math.isclose(default, 1, abs_tol=1e-3),
        f"With no data the module starts at {default:.3g}, but its docstring promises one.",
    )
    small = torch.full((2,), 1e-5)
    require(
        shared_returns(answer(small.clone()), small, 2e-6),
        "A float32 start of 1e-5 does not come back. The margin that float16 needs is too coarse "
        "for float32, so let it depend on the dtype.",
    )
    zero = torch.zeros(2, dtype=torch.float16)
    made, reset = shared_given(answer, zero), answer(zero + 1)
    shared_given(reset.set_data, zero)
    for module, route in [(made, "the constructor"), (reset, "`set_data`")]:
        require(
            shared_has_gradient(module(), shared_raw(module)),
            f"A float16 zero, given to {route}, gets an infinite raw value or no gradient. That "
            "type cannot hold 1e-8, so it needs a margin that it can hold.",
        )
        require(shared_returns(module, zero), "A float16 zero should come back as 0.001 or less.")
