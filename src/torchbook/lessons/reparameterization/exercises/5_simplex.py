# %% hints
# - Which function turns any numbers into positive ones that sum to 1? Give it `dim=-1`.
# - `softmax` takes `exp` and divides by the sum. If the weights already sum to 1, the division does
#   nothing, and only the `exp` is left to undo.
# %% explanation
# Adding a constant to the raw values does not change their softmax, so it has no true inverse. That
# is why torch asks only for a right inverse: any one raw value that `forward` takes back to the
# weights.

# %% given
import torch
from torch import nn


# %% starter
class Simplex(nn.Module):
    def forward(self, raw): ...

    def right_inverse(self, weights): ...


# %% solution
class Simplex(nn.Module):
    def forward(self, raw):
        return raw.softmax(-1)

    def right_inverse(self, weights):
        return weights.log()


# %% check
from typing import Any

from torch import nn

from ....practice import require
from ....practice.expecting import tensor_of
from . import Answer, shared_has_gradient, shared_module


def check(answer: Answer) -> None:
    module: Any = shared_module(answer())
    for shape in [(6,), (3, 4)]:
        raw = (2 * torch.randn(shape)).index_fill(-1, torch.tensor(1), 0).requires_grad_()
        value = tensor_of(module(raw.clone()), shape, "`forward`")
        require((value > 0).all(), "Every weight should be positive, even for a raw 0 or less.")
        require(
            ((value.sum(-1) - 1).abs() < 1e-4).all(),
            f"For raw values of shape {shape}, the weights do not sum to 1 along the last "
            "dimension.",
        )
        require(
            shared_has_gradient(value * torch.randn(shape), raw), "Some raw values get no gradient."
        )
        require(
            hasattr(module, "right_inverse"),
            "The class has no `right_inverse`, so nobody could assign weights through it.",
        )
        weights = torch.randn(shape).softmax(-1)
        stored = tensor_of(module.right_inverse(weights.clone()), shape, "`right_inverse`")
        require(
            ((module(stored) - weights).abs() < 1e-4).all(),
            "Assigned weights do not come back: `forward(right_inverse(weights))` should equal "
            "`weights`.",
        )
