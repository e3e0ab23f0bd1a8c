# %% hints
# - Start from a smooth function whose results already lie in a fixed range: `sigmoid` gives 0 to 1,
#   and `tanh` gives -1 to 1.
# - Stretch that range to a width of `high - low`, and shift it to begin at `low`.
# %% explanation
# The result approaches each bound without crossing it, so a raw value that overshoots still has a
# slope to come back on. There is a price: the function is no longer the identity inside the range,
# so weights trained with the clamp now mean something else.

# %% given
import torch


# %% starter
def bounded(raw, low, high):
    return raw.clamp(low, high)


# %% solution
def bounded(raw, low, high):
    return low + (high - low) * raw.sigmoid()


# %% check
from torchbook.lab.kit import Trial, Wrong, expect, gradient, require, tensor_of


def check(answer: Trial) -> None:
    for low, high in [(-5.0, 2.0), (0.5, 3.0), (-20.0, -10.0), (0.0, 0.1)]:
        raw = torch.linspace(-5, 5, 11, dtype=torch.float64, requires_grad=True)
        values = _within(answer, raw.clone(), low, high)
        rising = "values that rise"
        require(
            (values.diff() >= 0).all(), "[falls] The result falls as `raw` rises.", rising, values
        )
        mistake = (
            "[flat] Your function is flat in places, where the loss cannot tell raw values apart."
        )
        require((values.diff() > 0).all(), mistake, rising, values)
        gradient(values, raw, "The values are right, but no gradient comes back to some of `raw`.")

        mistake = (
            "[not-elementwise] A result depends on the other raw values. Bound each by itself."
        )
        expect(_within(answer, raw[2:5].clone(), low, high), values[2:5], mistake, within=1e-6)

        ends = _within(answer, torch.tensor([-1e4, 1e4]).double(), low, high)
        gap = (ends - torch.tensor([low, high])).abs().max()
        mistake = (
            f"[narrow] Training cannot get near both bounds: your results run from {ends[0]:.3g} "
            f"to {ends[1]:.3g}. The range should start at `low`, and have a width of `high - low`."
        )
        require(gap < 0.01 * (high - low), mistake, f"nearly [{low}, {high}]", ends)

        raw = torch.linspace(-10, 10, 2001, dtype=torch.float64).sinh().requires_grad_()
        slopes = torch.autograd.grad(answer(raw.clone(), low, high).sum(), raw)[0].nan_to_num(
            0, 0, 0
        )
        # At a corner, the slope changes far more than it does a little to either side.
        changes = slopes.diff().abs()
        corners = changes[2:-2] > 10 * (changes[:-4] + changes[4:]) + 0.01 * slopes.max()
        for at in corners.nonzero().flatten().tolist():
            answer.steps = [f"bounded(raw, {low=}, {high=})  # for raw near {raw[at + 2]:.3g}"]
            jump = f"a slope that jumps from {slopes[at + 1]:.3g} to {slopes[at + 4]:.3g}"
            raise Wrong(
                "[corner] Your function has a corner, as a clamp has.", "a smooth slope", jump
            )


def _within(answer: Trial, raw: torch.Tensor, low: float, high: float) -> torch.Tensor:
    before = raw.detach().clone()
    values, expected = tensor_of(answer(raw, low, high), raw.shape), f"values from {low} to {high}"
    expect(raw, before, "[caller-changed] The caller's `raw` changed. Some call works in place.")
    mistake = (
        "[not-a-number] A result is NaN. Does an `exp` overflow, or a logarithm get a negative "
        "number?"
    )
    require(not values.isnan().any(), mistake, expected, values)
    mistake = (
        f"[outside] A result is outside the bounds: these run from {values.min():.3g} to "
        f"{values.max():.3g}. The width should be `high - low`. What range has your function "
        "before you stretch it?"
    )
    require(((values >= low - 1e-5) & (values <= high + 1e-5)).all(), mistake, expected, values)
    return values
