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
from torchbook.lab.kit import Trial, expect, gradient, numbers, of_type, require, same, tensor_of


def check(answer: Trial) -> None:
    mistake = (
        "[keepdim] Two shapes do not broadcast. A sum drops its dimension unless it has "
        "`keepdim=True`."
    )
    last = "[fixed-dimension] The last dimension is `dim=-1`, however many there are."
    answer.explain({"must match the size of tensor": mistake, "Dimension out of range": last})
    ordinary = [numbers(5) - 3, numbers(2, 3) - 3, numbers(2, 2, 3) / 2 - 3]
    extreme = [[89.0, 89.0], [-200.0, -201.0], [[1000.0, 999.0], [-1000.0, -999.0]]]
    for raw in [*ordinary, *map(torch.tensor, extreme)]:
        module = of_type(answer(), nn.Module, "a module")
        answer.then("forward({})", raw)
        value = tensor_of(
            module(raw.requires_grad_().clone()), raw.shape, "The result of `forward`"
        )
        expected = "positive weights that sum to 1 along the last dimension"
        if raw.abs().max() > 50:
            mistake = (
                "[overflow] It works for small raw values, but not for these. In float32, `exp` "
                "is infinite from 89 up, and 0 from -104 down. `softmax` first subtracts each "
                "row's largest."
            )
            require(same(value.sum(-1), torch.ones(raw.shape[:-1]), 1e-4), mistake, expected, value)
        require(
            (value > 0).all(), "[not-positive] Every weight should be positive.", expected, value
        )
        mistake = "[sums] The weights do not sum to 1 along the last dimension. These are the sums."
        for dim in range(raw.dim() - 1):
            if same(sums := value.sum(dim), torch.ones_like(sums), 1e-4):
                mistake += f" [other-dimension] You used dimension {dim}. The last is `dim=-1`."
        if raw.dim() > 1 and same(value.sum().item(), 1.0, 1e-4):
            mistake += " [all-dimensions] The whole tensor sums to 1. Use `dim=-1`."
        expect(value.sum(-1), torch.ones(raw.shape[:-1]), mistake, within=1e-4)
        if raw.abs().max() < 50:
            gradient(value * torch.randn(raw.shape), raw, "Some raw values get no gradient.")
            _round_trip(answer, module, numbers(*raw.shape))


def _round_trip(answer: Trial, module: nn.Module, sizes: torch.Tensor) -> None:
    inverse, weights = getattr(module, "right_inverse", None), sizes / sizes.sum(-1, keepdim=True)
    mistake = (
        "[no-inverse] The class has no `right_inverse`, so nobody could assign weights through it."
    )
    require(callable(inverse), mistake, "a method", inverse)
    answer.steps[1:] = []
    answer.then("forward(right_inverse({}))", weights)
    stored = inverse(given := weights.clone())  # type: ignore[misc]
    tensor_of(stored, weights.shape, "The result of `right_inverse`")
    expect(given, weights, "[caller-changed] `right_inverse` wrote into the caller's `weights`.")
    mistake = "[round-trip] Assigned weights do not come back."
    if same(stored, weights):
        mistake += (
            " [identity] `right_inverse` returns them as they are, and `forward` then changes them."
        )
    if same(stored, weights.logit(), 1e-4):
        mistake += (
            " [logit] `right_inverse` takes their `logit`, which undoes `sigmoid`, not `softmax`."
        )
    expect(module(stored), weights, mistake, within=1e-4)
