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
from torchbook.lab.kit import Trial, Wrong, expect, gradient, require

from . import made, require_follows


def check(answer: Trial) -> None:
    start = torch.tensor([[0.9, -0.5, 0.0], [0.3, -0.8, 0.6]])
    module, raw = made(answer, start)
    suspects = {
        "[no-inverse] The constructor stores `data` itself, and not its `atanh`.": start.tanh()
    }
    expect(
        module(),
        start,
        "[other-values] A new module does not return `data`.",
        suspects,
        within=0.01,
    )
    value = require_follows(answer, module, raw, 3)
    require(
        (value.abs() <= 1).all(), "[outside] A step took the result beyond 1.", "-1 to 1", value
    )
    gradient(value, raw, "After a step, some of the raw values get no gradient.")

    answer.explain(
        {
            "ValueError": "[edge-refused] Starts of exactly 1 and -1 are allowed, but yours "
            "refuses them."
        }
    )
    for name, dtype in [("float32", torch.float32), ("float16", torch.float16)]:
        edges = torch.tensor([1.0, 0.25, -1.0], dtype=dtype)
        module, raw = made(answer, edges)
        mistake = (
            f"[edge-infinite] In {name}, a start of 1 or -1 gets an infinite raw value or no "
            f"gradient. Move it inside the range, by a margin that {name} does not round away."
        )
        gradient(module(), raw, mistake)
        expect(
            module(),
            edges,
            "[wide-margin] A start of 1 or -1 moves by more than 0.01.",
            within=0.01,
        )

    for bad in (1.5, -1.001, 1.001, torch.nan):
        try:
            answer(torch.tensor([0.5, bad]))
        except ValueError:
            continue
        except Exception as error:
            how = "`assert`" if isinstance(error, AssertionError) else "another kind of error"
            mistake = f"[other-error] The start is refused, but by {how}."
            raise Wrong(mistake, "ValueError", type(error).__name__) from None
        mistake = (
            f"[accepted] A start that holds {bad} was accepted. Test every value, before any clamp."
        )
        if bad is torch.nan:
            mistake = (
                "[nan-accepted] Starts beyond 1 and -1 are refused, but one that holds nan is "
                "accepted. Every comparison with NaN is false."
            )
        raise Wrong(mistake, "ValueError", "a module")
