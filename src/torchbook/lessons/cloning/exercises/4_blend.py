# %% hints
# - Walk over `target.state_dict()`, which has the buffers too. `is_floating_point()` tells the
#   tensors to blend from those to copy.
# - `old.lerp(new, tau)` is the formula in one step, so it is safe when the two are one.
# - For ties, compute every result before you write any. Writing the same values twice does no harm,
#   and `load_state_dict` can do the writing.
# %% explanation
# Both traps come from reading memory that has already been written. Computing every result first
# avoids both, at the cost of a temporary copy of the network. To do without that copy, use `lerp_`
# and skip memory that has already moved. Compare memory, not objects: a transposed tie is two
# objects, and even `parameters()` lists both.

# %% given
import torch


# %% starter
def blend(target, source, tau):
    """Move the state of the module `target` a fraction `tau` of the way to `source`."""
    ...


# %% solution
def blend(target, source, tau):
    new = source.state_dict()
    blended = {
        key: old.lerp(new[key], tau) if old.is_floating_point() else new[key]
        for key, old in target.state_dict().items()
    }
    target.load_state_dict(blended)


# %% check
from torch import nn

from ....memory import relation
from ....practice import Wrong, require
from ....practice.expecting import explaining
from . import Answer, shared_close, shared_network, shared_snapshot


def check(answer: Answer) -> None:
    refusals = {
        "leaf Variable": "Autograd refused a write. Use `torch.no_grad()`.",
        "Long": "An integer buffer cannot be blended. Copy it.",
    }
    cases = [("plain", 0.25), ("plain", 1.0), ("tied", 0.1), ("shared", 0.3), ("transposed", 0.4)]
    for case, tau in [*cases, ("flat", 0.2)]:
        target, source = shared_network(), shared_network()
        if case == "flat":
            weights = list(target.parameters())
            nn.utils.vector_to_parameters(nn.utils.parameters_to_vector(weights), weights)
        if case == "tied":
            target[2].weight, source[2].weight = target[0].weight, source[0].weight
        if case == "transposed":
            for net in (target, source):
                net[2].weight = nn.Parameter(net.get_parameter("0.weight").t())
        if case == "shared":
            target[0] = source[0]
        views, old, new = target.state_dict(), shared_snapshot(target), shared_snapshot(source)
        with explaining(refusals, RuntimeError):
            answer(target, source, tau)
        require(
            shared_close(source.state_dict(), new),
            "The source changed. It shares a layer with the target: read the source's value "
            "before you overwrite anything."
            if case == "shared"
            else "The source changed. Write only to the target.",
        )
        for key, now in target.state_dict().items():
            require(
                relation(now, views[key]) == "overlap",
                f"`{key}` now has other memory. Write into the memory that it had.",
            )
            _judge_blend(key, now, old[key], new[key], tau, case)


def _judge_blend(
    key: str, now: torch.Tensor, old: torch.Tensor, new: torch.Tensor, tau: float, case: str
) -> None:
    if not now.is_floating_point():
        require(now.equal(new), f"`{key}` is a count, with no values in between. Copy it.")
    elif not torch.allclose(now, old.lerp(new, tau), atol=1e-5):
        why = " It is a buffer, so `parameters()` leaves it out." if "running" in key else ""
        if case == "flat":
            why = " It lies in one block with other weights, but shares no element with them."
        require(not now.equal(old), f"`{key}` did not move.{why}")
        require(case != "tied", f"`{key}` is tied to another weight, and it moved more than once.")
        require(
            case != "transposed",
            f"`{key}` moved twice. Another weight is a transposed view of it: a different object "
            "over the same memory.",
        )
        require(
            not torch.allclose(now, new.lerp(old, tau), atol=1e-5),
            "The weights are the other way round: `tau` is the share of the source.",
        )
        raise Wrong(f"`{key}` should be `(1 - tau) * target + tau * source`.")
