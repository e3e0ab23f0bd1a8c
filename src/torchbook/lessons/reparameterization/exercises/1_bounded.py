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
from ....practice import require
from ....practice.expecting import tensor_of
from . import Answer, shared_has_gradient


def check(answer: Answer) -> None:
    for low, high in [(-5.0, 2.0), (0.5, 3.0), (-20.0, -10.0)]:
        raw = torch.linspace(-5, 5, 21, dtype=torch.float64, requires_grad=True)
        values = tensor_of(answer(raw.clone(), low, high), raw.shape)
        ends = tensor_of(answer(torch.tensor([-1e4, 1e4]).double(), low, high), (2,))
        for value in [*values.tolist(), *ends.tolist()]:
            require(
                low - 1e-5 <= value <= high + 1e-5,
                f"With `low={low}` and `high={high}` one result is {value:.7g}, outside the "
                "bounds. What range does your function have before you stretch and shift it?",
            )
        rises = values.diff()
        require((rises >= 0).all(), "In places, the result falls as `raw` rises. It should rise.")
        require(
            (rises > 0).all(),
            f"Between raw values of -5 and 5 your function is flat in places, with `low={low}` "
            f"and `high={high}`. There the loss cannot tell one raw value from the next.",
        )
        require(
            shared_has_gradient(values, raw),
            "The values are right, but no gradient comes back to some of `raw`. Keep to torch's "
            "operations, and do not detach.",
        )
        require(
            not _has_corner(answer, low, high),
            "Further out, your function has a corner, and beyond it no slope at all. That is a "
            "wider clamp, and a larger step would still end the learning.",
        )
        first, last = ends.tolist()
        require(
            max(first - low, high - last) < 0.01 * (high - low),
            f"With `low={low}` and `high={high}` the results run from {first:.3g} to {last:.3g}, "
            "so training cannot get near both bounds. Stretch the range to fit.",
        )


def _has_corner(answer: Answer, low: float, high: float) -> bool:
    """Whether the slope drops straight to zero somewhere, where a smooth one would fade."""
    raw = torch.linspace(-10, 10, 2001, dtype=torch.float64).sinh().requires_grad_()
    slopes = torch.autograd.grad(answer(raw.clone(), low, high).sum(), raw)[0].nan_to_num(0, 0, 0)
    flat = slopes == 0
    drops = slopes.diff().abs()[flat[1:] | flat[:-1]]
    return bool((drops > 0.01 * slopes.max()).any())
