"""`soft_update`: move one network's state toward another's, in place."""

import cmath
import copy
import functools
import math
import warnings
from itertools import compress
from typing import Any

import torch
from torch import Tensor, nn

from ..memory import torch_private
from ..memory.ties import shared
from .pairing import Pair, State, pair_up
from .values import assign, difference

_STALLED = 0.02  # a value that stops this far from its goal, relative to its size, is stalled
_SAMPLE = 1024  # about how many values of a tensor are tried for that


def soft_update(target: nn.Module, source: nn.Module, tau: float = 1.0) -> None:
    """Set `target` to `(1 - tau) * target + tau * source`, in place, buffers included.

    >>> online, target = nn.Linear(4, 2), nn.Linear(4, 2)
    >>> soft_update(target, online, tau=0.005)

    Integer buffers and extra state are copied, a tied tensor moves once, and the source never
    changes. A mismatch raises ValueError before anything is written. Lesson 2 builds it by hand.
    """
    for role, module in (("target", target), ("source", source)):
        if not isinstance(module, nn.Module):
            found = type(module).__name__
            raise TypeError(f"soft_update: expected a torch.nn.Module as {role}, found {found}.")
    tau = _checked_tau(tau)
    ours, theirs = State(target), State(source)
    pairs, tied = pair_up(ours, theirs)
    sides = ([*state.tensors.values()] for state in (ours, theirs))
    if not pairs and not tied and (target is source or shared(*sides)):
        warnings.warn(
            "soft_update: the target's tensors are the source's own, so nothing moves. "
            "Make the target with tb.clone.",
            RuntimeWarning,
            stacklevel=2,
        )
    states = [
        (module, copy.deepcopy(theirs.extra[key].get_extra_state()))
        for key, module in ours.extra.items()
        if module is not theirs.extra[key]
    ]
    # Only inference mode may write to a tensor that was made in it.
    inferred = any(old.is_inference() for _, old, _ in pairs + tied)
    with torch.inference_mode() if inferred else torch.no_grad():
        _write(pairs, tied, tau)
    for module, state in states:
        module.set_extra_state(state)


def _checked_tau(tau: Any) -> float:
    if not hasattr(tau, "__float__"):
        raise TypeError(f"soft_update: expected a number as tau, found {type(tau).__name__}.")
    if hasattr(tau, "shape") and math.prod(tau.shape) != 1:
        raise TypeError(f"soft_update: expected one number as tau, found shape {list(tau.shape)}.")
    if not 0 <= tau <= 1:
        raise ValueError(f"soft_update: expected tau from 0 (keep) to 1 (copy), found {tau}.")
    return float(tau)


def _write(pairs: list[Pair], tied: list[Pair], tau: float) -> None:
    """Decide, warn and compute first, so that a failure leaves the target as it was."""
    lerps, copies, stalled = [], [], []
    for at, (key, old, new) in enumerate(pairs + tied):
        resolution = _resolution(old.dtype)
        if tau == 1 or not resolution:
            copies.append((old, new))
            continue
        if new.dtype is not old.dtype or new.device != old.device:
            new = new.to(old)
        is_plain = at < len(pairs) and not old.is_sparse and old.itemsize > 1
        is_equal = (
            not new.requires_grad and old.equal(new) if is_plain else not difference(old, new)
        )
        if not tau or is_equal:
            continue  # a constant, such as a mask, stays exactly what it is
        if tau * _STALLED < resolution and not old.is_sparse and _stalls(old, new, tau):
            stalled.append((key, old.dtype))
        if is_plain:
            lerps.append((old, new))
        else:
            copies.append((old, _blend(old, new, tau)))
    if stalled:
        key, dtype = stalled[0]
        warnings.warn(
            f"soft_update: a step of tau={tau:g} is lost in rounding: `{key}` is {dtype}, and has "
            "stopped short of the source. Keep the target in a wider dtype, or raise tau.",
            RuntimeWarning,
            stacklevel=3,
        )
    # lerp starts from the nearer end, and makes NaN of an infinity there.
    sums = [old.sum() if tau < 0.25 else old.sum() + new.sum() for old, new in lerps]
    finite = [cmath.isfinite(total.item()) for total in sums]
    copies += [(o, _blend(o, n, tau)) for (o, n), ok in zip(lerps, finite, strict=True) if not ok]
    if lerps := list(compress(lerps, finite)):
        torch_private.lerp_each([old for old, _ in lerps], [new for _, new in lerps], tau)
    for old, new in copies:
        assign(old, new)


@functools.cache
def _resolution(dtype: torch.dtype) -> float:
    """The largest relative change that rounding can lose; 0 for a dtype that is copied."""
    return torch.finfo(dtype).eps / 2 if dtype.is_floating_point or dtype.is_complex else 0.0


def _blend(old: Tensor, new: Tensor, tau: float) -> Tensor:
    """The result, out of place, and rounded to a narrow dtype only once."""
    wide = old.dtype if old.itemsize >= 4 else torch.float32
    blend = (old.to(wide) * (1 - tau) + new.to(wide) * tau).to(old.dtype)
    return blend.coalesce() if blend.is_sparse else blend


def _stalls(old: Tensor, new: Tensor, tau: float) -> bool:
    """Whether most of the way left to go belongs to values that this step cannot move."""
    while old.numel() > _SAMPLE:
        axis = max(range(old.dim()), key=old.size)
        every = (*[slice(None)] * axis, slice(None, None, max(2, old.numel() // _SAMPLE)))
        old, new = old[every], new[every]
    wide = torch.complex128 if old.is_complex() else torch.float64
    start, goal = old.cpu().to(wide), new.cpu().to(wide)
    gap = (goal - start).abs().nan_to_num(0, 0)
    unmoved = start.lerp(goal, tau).to(old.dtype).to(wide) == start
    return bool(gap[unmoved & (gap > _STALLED * start.abs())].sum() > gap.sum() / 2)
