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
from torch import nn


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
from torch import Tensor

from torchbook.lab.kit import NO_GRAD, Trial, expect, memory, same, unchanged

from . import network, snapshot

_NOTES = {
    "plain": "each is a Sequential of Linear, BatchNorm1d and Linear",
    "trained": "both networks have gradients, and the source is in eval mode",
    "double": "both networks are float64",
    "tied": "in each network, 2.weight is 0.weight",
    "shared": "target[0] is source[0]",
    "transposed": "in each network, 2.weight is a transposed view of 0.weight",
    "flat": "the target's parameters lie side by side in one block, with no element in common",
    "frozen": "the target is frozen and in eval mode, and each network has an int32 buffer, steps",
    "frozen source": "the source is frozen",
}
_INTEGER = "[integer-blended] An integer buffer cannot be blended. Copy it."


def check(answer: Trial) -> None:
    answer.explain(NO_GRAD | dict.fromkeys(["Long", "Int"], _INTEGER))
    for case, tau in zip(
        [*_NOTES, "plain"], [0.25, 0.2, 0.1, 0.1, 0.3, 0.4, 0.2, 0.3, 0.2, 1.0], strict=True
    ):
        target, source = network(), network()
        for net in (target, source):
            if case == "trained":
                net(torch.randn(4, 2)).square().sum().backward()
                source.eval()
            if case == "double":
                net.double()
            if case == "tied":
                net[2].weight = net[0].weight
            if case == "transposed":
                net[2].weight = nn.Parameter(net.get_parameter("0.weight").t())
            if case == "frozen":
                net.register_buffer("steps", torch.randint(1000, (2,), dtype=torch.int32))
        if case == "frozen":
            target.eval().requires_grad_(False)
        if case == "frozen source":
            source.requires_grad_(False)
        if case == "flat":
            weights = list(target.parameters())
            nn.utils.vector_to_parameters(nn.utils.parameters_to_vector(weights), weights)
        if case == "shared":
            target[0] = source[0]
        views, old, new = target.state_dict(), snapshot(target), snapshot(source)
        kept = unchanged(target=target, source=source)
        answer(target, source, tau, note=_NOTES[case])
        for key, now in source.state_dict().items():
            mistake = f"[source-changed] The source changed, in `{key}`."
            if case == "shared":
                mistake += " The target shares that layer: read its values before you write any."
            expect(now, new[key], mistake, within=1e-5)
        for key, now in target.state_dict().items():
            mistake = f"`{key}` now has other memory. Write into the memory that it had."
            memory(True, mistake, now=now, before=views[key])
            if not same(now, _blended(old[key], new[key], tau), 1e-5):
                answer.then(
                    f"# {key} was {{}} in the target, and {{}} in the source", old[key], new[key]
                )
                _name_mistake(key, now, old[key], new[key], tau, case)
        kept()


def _blended(old: Tensor, new: Tensor, tau: float) -> Tensor:
    return old.lerp(new, tau) if old.is_floating_point() else new


def _name_mistake(key: str, now: Tensor, old: Tensor, new: Tensor, tau: float, case: str) -> None:
    if not old.is_floating_point():
        expect(
            now,
            new,
            f"[count-not-copied] `{key}` is a count, with no values in between. Copy the source's.",
        )
    unmoved = f"[unmoved] `{key}` did not move."
    if case == "frozen":
        unmoved += " [frozen-skipped] A frozen target must move too."
    elif case == "frozen source":
        unmoved += " [frozen-source-skipped] It is frozen in the source, but blend it too."
    elif "running" in key:
        unmoved += " [buffer-missing] It is a buffer, so `parameters()` leaves it out."
    else:
        unmoved += (
            " Either it was skipped, or its result was not written into it. `=` on a name or on "
            "a state dict's entry writes nothing, and `lerp` returns a new tensor."
        )
    suspects = {
        unmoved: old,
        f"[old-not-scaled] The old `{key}` was not scaled by `1 - tau`.": old + tau * new,
        f"[source-not-added] `{key}` shrank, but got nothing of the source.": (1 - tau) * old,
        f"[source-not-scaled] The source's `{key}` was not scaled by `tau`.": old - tau * old + new,
        f"[moved-twice] `{key}` moved twice. Each piece of memory should move once, whichever "
        "names and objects lead to it.": old.lerp(new, tau).lerp(new, tau),
        f"[copied] `{key}` was copied from the source. It is floating-point, so blend it.": new,
        "[reversed] The weights are the other way round: `tau` is the share of "
        "the source.": new.lerp(old, tau),
    }
    mistake = f"[other-values] `{key}` is not `(1 - tau) * target + tau * source`."
    expect(now, old.lerp(new, tau), mistake, suspects, within=1e-5)
