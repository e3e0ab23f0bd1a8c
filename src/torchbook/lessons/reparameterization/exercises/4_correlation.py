# %% hints
# - The transform adds nothing here: tensors have `tanh` and `atanh` methods.
# - Check the data first, and then clamp it to just inside the range. The margin has to suit the
#   dtype: `1 - torch.finfo(data.dtype).eps` is never rounded to 1.
# - Every comparison with NaN is false. So ask whether all values are inside the range, and not
#   whether any is outside.
# %% explanation
# A start of exactly 1 is a fair request, so it is moved inside by the dtype's own margin. A start
# of 1.5 is a bug in the caller, and clamping it would hide that bug, so the check comes first. And
# with no cache, there is nothing to go stale.

# %% given
import torch
from torch import nn
from torch.distributions import TanhTransform


# %% starter
class Correlation(nn.Module):
    def __init__(self, data):
        super().__init__()
        self.squash = TanhTransform(cache_size=1)
        self.raw = nn.Parameter(self.squash.inv(data))

    def forward(self):
        return self.squash(self.raw)


# %% solution
class Correlation(nn.Module):
    def __init__(self, data):
        super().__init__()
        if not (data.abs() <= 1).all():
            raise ValueError(f"expected values from -1 to 1, found {data}")
        edge = 1 - torch.finfo(data.dtype).eps
        self.raw = nn.Parameter(data.clamp(-edge, edge).atanh())

    def forward(self):
        return self.raw.tanh()


# %% check
import math

from torch import nn

from ....practice import Wrong, require
from . import Answer, shared_given, shared_has_gradient, shared_raw, shared_returns


def check(answer: Answer) -> None:
    start = torch.rand(2, 3) * 1.8 - 0.9
    module = shared_given(answer, start)
    raw = shared_raw(module)
    require(
        shared_returns(module, start, 0.01), "A new module should return `data`, to within 0.01."
    )
    raw.detach().add_(3)
    require(
        not shared_returns(module, start, 0.01),
        "The raw value was changed in place, as an optimizer would, and the module still returns "
        "the old value. Something remembers an earlier result.",
    )
    require((module().abs() <= 1).all(), "A step on the raw value took the result beyond 1.")
    require(
        shared_has_gradient(module(), raw), "After a step on the raw value, it gets no gradient."
    )

    for name, dtype in [("float32", torch.float32), ("float16", torch.float16)]:
        edges = torch.tensor([1.0, 0.25, -1.0], dtype=dtype)
        try:
            module = shared_given(answer, edges)
        except ValueError:
            raise Wrong("Starts of exactly 1 and -1 are allowed, but yours refuses them.") from None
        require(
            shared_has_gradient(module(), shared_raw(module)),
            f"In {name}, a start of 1 or -1 gets an infinite raw value or no gradient. Move it "
            f"inside the range, by a margin that {name} does not round away.",
        )
        require(
            shared_returns(module, edges, 0.01), "A start of 1 or -1 should move by at most 0.01."
        )

    for bad, name in [(1.5, "1.5"), (-1.001, "-1.001"), (math.nan, "NaN")]:
        try:
            answer(torch.tensor([0.5, bad]))
        except ValueError:
            continue
        raise Wrong(f"A start that holds {name} was accepted. It should raise `ValueError`.")
