"""`soft_update`: move one network's state toward another's, in place."""

import copy
import functools
import warnings
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from ..memory import regions
from .holdings import shared
from .keys import WRAPPERS, match_prefixed, prefix_between
from .ties import copy_together, tie_leaders
from .values import difference

Pair = tuple[str, Tensor, Tensor]  # a key, the target's tensor and the source's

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
    ours, theirs = _State(target), _State(source)
    pairs = _plain_pairs(ours, theirs)
    tied: list[Pair] = []
    if pairs is None:
        with torch.no_grad():
            pairs, tied = _untangle(_checked_pairs(ours, theirs), theirs)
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
    if not 0 <= tau <= 1:
        raise ValueError(f"soft_update: expected tau from 0 (keep) to 1 (copy), found {tau}.")
    return float(tau)


class _State:
    """A module's parameters and buffers by key, gathered faster than `state_dict` does it."""

    def __init__(self, module: nn.Module) -> None:
        self.tensors: dict[str, Tensor] = {}
        self.caches: set[str] = set()  # non-persistent buffers
        self.extra: dict[str, nn.Module] = {}  # modules with `get_extra_state`
        self._gather(module, "")

    def _gather(self, module: nn.Module, prefix: str) -> None:
        for name, parameter in module._parameters.items():
            if parameter is not None:
                self.tensors[prefix + name] = parameter
        for name, buffer in module._buffers.items():
            if buffer is not None:
                self.tensors[prefix + name] = buffer
                if name in module._non_persistent_buffers_set:
                    self.caches.add(prefix + name)
        if type(module).get_extra_state is not nn.Module.get_extra_state:
            if not isinstance(module, torch.jit.ScriptModule):
                self.extra[prefix + "_extra_state"] = module
        elif "_packed_params" in module.__dict__ or "_all_weight_values" in module._modules:
            raise ValueError(
                f"soft_update: `{prefix}_packed_params` holds quantized weights, which cannot be "
                "changed in place. Update the float model, and quantize it again."
            )
        for name, child in module._modules.items():
            if child is not None:
                self._gather(child, f"{prefix}{name}.")


def _plain_pairs(ours: _State, theirs: _State) -> list[Pair] | None:
    """The usual case, checked quickly: the two match exactly, and each tensor is a block of its
    own. Anything else gives None, and is left to the thorough checks."""
    if len(ours.tensors) != len(theirs.tensors) or ours.extra.keys() != theirs.extra.keys():
        return None
    pairs, spans, sources = [], [], {}
    try:
        for key, old in ours.tensors.items():
            new = theirs.tensors[key]
            if old is new and id(old) not in sources:
                spans.append(_span(new))
                sources[id(old)] = new
            elif id(old) in sources:  # a tie, which the source must have too
                if sources[id(old)] is not new:
                    return None
            elif old.shape == new.shape and old.dtype is new.dtype:
                sources[id(old)] = new
                pairs.append((key, old, new))
                spans += _span(old), _span(new)
            else:
                return None
    except (KeyError, RuntimeError, ValueError):  # lazy and sparse tensors have no address
        return None
    spans.sort()
    reach = 1  # meta tensors and wrappers are at address 0
    for start, stop in spans:
        if start < reach:
            return None
        reach = stop
    return pairs


def _span(tensor: Tensor) -> tuple[int, int]:
    start = tensor.data_ptr()
    if tensor.is_contiguous():
        return start, start + tensor.nbytes
    if _repeats(tensor):
        return 0, 0
    last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    return start, start + (last + 1) * tensor.element_size()


def _repeats(tensor: Tensor) -> bool:
    """Whether two elements of the tensor may be one place in memory, as after `expand`."""
    if tensor.layout != torch.strided:
        return False
    reach = 0
    for step, size in sorted(zip(tensor.stride(), tensor.shape, strict=True)):
        if size > 1 and step <= reach:
            return True
        reach += step * (size - 1)
    return False


def _checked_pairs(ours: _State, theirs: _State) -> list[Pair]:
    """The tensors that have something to take from the source, or every reason why not."""
    caches = ours.caches | theirs.caches
    our_keys, their_keys = ({**state.tensors, **state.extra} for state in (ours, theirs))
    missing = [key for key in our_keys if key not in their_keys and key not in caches]
    unexpected = [key for key in their_keys if key not in our_keys and key not in caches]
    problems = [f"`{key}` is in the target but not in the source." for key in missing]
    problems += [f"`{key}` is in the source but not in the target." for key in unexpected]
    for one, other in list(match_prefixed(missing, unexpected).items())[:1]:
        prefix = prefix_between(one, other)
        wrapper = WRAPPERS.get(prefix, "a wrapper")
        problems.append(f"The keys differ by `{prefix}`, which {wrapper} adds. Pass what it wraps.")
    pairs = []
    for key, old in ours.tensors.items():
        new = theirs.tensors.get(key)
        if new is None or new is old:
            continue
        lazy = [is_lazy(old), is_lazy(new)]
        if any(lazy):
            if not all(lazy):
                side = "target" if lazy[0] else "source"
                problems.append(f"`{key}` is still lazy in the {side}. Run a batch through it.")
        elif old.shape != new.shape and key in caches:
            continue  # each module grows such a cache for itself
        elif problem := _mismatch(old, new):
            problems.append(f"`{key}` {problem}")
        elif old.numel() and not old.is_meta and not _same_elements(old, new):
            pairs.append((key, old, new))
    _refuse(problems)
    return pairs


def _mismatch(old: Tensor, new: Tensor) -> str | None:
    if old.shape != new.shape:
        return f"has shape {list(old.shape)} in the target and {list(new.shape)} in the source."
    wider = old.is_floating_point() and new.is_floating_point() and old.itemsize > new.itemsize
    if old.dtype != new.dtype and not wider:
        return (
            f"is {old.dtype} in the target and {new.dtype} in the source. "
            "Give the target the same dtype, or a wider float."
        )
    if old.layout != new.layout:
        return f"is {old.layout} in the target and {new.layout} in the source."
    if old.is_meta != new.is_meta:
        return f"has no values in the {'target' if old.is_meta else 'source'}: its device is meta."
    if old.layout not in (torch.strided, torch.sparse_coo) and difference(old, new):
        return f"differs, and {old.layout} cannot be changed in place. Use torch.sparse_coo."
    return None


def _same_elements(old: Tensor, new: Tensor) -> bool:
    if old.layout not in (torch.strided, torch.sparse_coo):
        return True  # or `_mismatch` would have objected
    alike = old.dtype == new.dtype and old.is_conj() == new.is_conj()
    return alike and regions(old) == regions(new)


def _untangle(pairs: list[Pair], source: _State) -> tuple[list[Pair], list[Pair]]:
    """Split the pairs into those whose target stands alone, and those that share memory."""
    targets = [old for _, old, _ in pairs]
    keys = list(source.tensors)
    _refuse(
        [
            f"`{pairs[mine][0]}` shares memory with the source's `{keys[its]}`, which would "
            "change too. Make the target with tb.clone."
            for mine, its in shared(list(source.tensors.values()), targets).items()
        ]
    )
    groups: dict[int, list[Pair]] = {}
    for pair, leader in zip(pairs, tie_leaders(targets), strict=True):
        groups.setdefault(leader, []).append(pair)
    alone, tied, problems = [], [], []
    for group in groups.values():
        _, old, new = group[0]
        if all(o is old and n is new for _, o, n in group) and not _repeats(old):
            alone.append(group[0])
        elif _can_hold(group):
            tied += group
        else:
            names = " and ".join(f"`{key}`" for key, _, _ in group)
            problems.append(
                f"{names}: elements that are tied in the target differ in the source. "
                "Tie both alike, or make the target with tb.clone."
            )
    _refuse(problems)
    return alone, tied


def _can_hold(group: list[Pair]) -> bool:
    """Whether tensors that share memory can all equal their sources at once. Tried on copies."""
    if any(old.layout != torch.strided for _, old, _ in group):
        return not any(difference(group[0][2], new) for _, _, new in group)
    trials = list(zip(copy_together([old for _, old, _ in group]), group, strict=True))
    for trial, (_, _, new) in trials:
        _assign(trial, new)
    return not any(difference(trial, new.to(trial.dtype)) for trial, (_, _, new) in trials)


def _refuse(problems: list[str]) -> None:
    if problems:
        lines = "\n  ".join(problems)
        raise ValueError(f"soft_update: the modules do not match. Nothing was written.\n  {lines}")


def _write(pairs: list[Pair], tied: list[Pair], tau: float) -> None:
    """Decide, warn and compute first, so that a failure leaves the target as it was."""
    olds: list[Tensor] = []
    news, copies, buffers, stalled = [], [], [], []
    for key, old, new in pairs:
        dtype = old.dtype
        resolution = _resolution(dtype)
        if tau == 1 or not resolution:
            copies.append((old, new))
            continue
        if old.is_sparse:
            tied = [*tied, (key, old, new)]
            continue
        if new.dtype is not dtype or new.device != old.device:
            new = new.to(old)
        if not tau or (not new.requires_grad and torch.equal(old, new)):
            continue  # a constant, such as a mask, stays exactly what it is
        if tau * _STALLED < resolution and _stalls(old, new, tau):
            stalled.append((key, dtype))
        if isinstance(old, nn.Parameter) and dtype.itemsize > 1:
            olds.append(old)
            news.append(new)
        elif resolution < 1e-6:
            buffers.append((old, new))
        else:
            copies.append((old, _blend(old, new, tau)))
    for key, old, new in tied:
        resolution = _resolution(old.dtype)
        if tau == 1 or not resolution:
            copies.append((old, new))
        elif tau and (old.dtype != new.dtype or difference(old, new)):
            copies.append((old, _blend(old, new, tau)))
            if tau * _STALLED < resolution and not old.is_sparse and _stalls(old, new, tau):
                stalled.append((key, old.dtype))
    if stalled:
        key, dtype = stalled[0]
        warnings.warn(
            f"soft_update: a step of tau={tau:g} is lost in rounding: `{key}` is {dtype}, and has "
            "stopped short of the source. Keep the target in a wider dtype, or raise tau.",
            RuntimeWarning,
            stacklevel=3,
        )
    if olds:
        torch._foreach_lerp_(olds, news, tau)
    for old, new in buffers:  # lerp would turn an infinity, common in buffers, into NaN
        old.mul_(1 - tau).add_(new, alpha=tau)
    for old, new in copies:
        _assign(old, new)


@functools.cache
def _resolution(dtype: torch.dtype) -> float:
    """The largest relative change that rounding can lose; 0 for a dtype that is copied."""
    return torch.finfo(dtype).eps / 2 if dtype.is_floating_point or dtype.is_complex else 0.0


def _blend(old: Tensor, new: Tensor, tau: float) -> Tensor:
    """The result, out of place, and rounded to a narrow dtype only once."""
    wide = old.dtype if old.itemsize >= 4 else torch.float32
    blend = (old.to(wide) * (1 - tau) + new.to(old.device, wide) * tau).to(old.dtype)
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


def _assign(old: Tensor, new: Tensor) -> None:
    """`copy_`, which by itself refuses a tensor made by `expand`."""
    if not old.is_sparse and 0 in old.stride():
        once = tuple(slice(None if step else 1) for step in old.stride())
        old, new = old[once], new[once]
    old.copy_(new)
