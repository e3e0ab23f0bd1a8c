"""A program's tensors and arrays, each with its full name and its holder. `show` uses it too."""

import numbers
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.optim import Optimizer

from ...memory.ties import overlaps
from ...memory.walk import CONTAINERS, OPAQUE, Holding, attributes_of, holdings

_LISTS = (list, tuple, deque, set, frozenset)
_GENERATORS = (torch.Generator, np.random.Generator, np.random.RandomState)
_EMPTY = (numbers.Number, np.generic, np.dtype, str, range, slice, *_GENERATORS, *OPAQUE)


@dataclass(eq=False, slots=True)
class Holder:
    """A module, an optimizer, a list, a dict, or a tensor that is in none of those."""

    path: str
    value: Any
    names: list["Name"] = field(default_factory=list)

    @property
    def is_list(self) -> bool:
        return _is_list(self.value)


@dataclass(eq=False, slots=True)
class Name:
    path: str
    value: Any  # a tensor or an array
    holder: Holder
    registered: bool

    @property
    def key(self) -> str:
        """The place inside the holder."""
        return self.path[len(self.holder.path) :].removeprefix(".")

    @property
    def is_trained(self) -> bool:
        """Whether this is an optimizer's name for a parameter."""
        return isinstance(self.holder.value, Optimizer) and self.key.startswith("params[")


class Survey:
    """What the named objects hold at one moment."""

    def __init__(self, named: Mapping[str, Any]) -> None:
        holders: dict[str, Holder] = {}
        self.sealed: list[str] = []  # what could not be looked into
        for root, thing in named.items():
            found = holdings(thing, _is_entered, every_name=True)
            first = {id(held.value): held for held in reversed(found)}
            for held in found:
                if held.is_global or (held.again and _is_bookkeeping(held, first[id(held.value)])):
                    continue
                if not held.again and _is_sealed(held):
                    self.sealed.append(_path(root, held))
                if held.has_memory:
                    top = _holder(held)
                    path = _path(root, top)
                    holder = holders.setdefault(path, Holder(path, top.value))
                    holder.names.append(
                        Name(_path(root, held), held.value, holder, held.registered)
                    )
        self.holders = list(holders.values())
        self.names = [name for holder in self.holders for name in holder.names]

    @cached_property
    def sharing(self) -> list[tuple[Name, Name]]:
        """Each name that shares bytes, after its first partner in any holder and in its own."""
        # A module's name comes before an optimizer's, and that before any other.
        ranks = {h: [isinstance(h.value, k) for k in (nn.Module, Optimizer)] for h in self.holders}
        names = sorted(self.names, key=lambda name: ranks[name.holder], reverse=True)
        pairs: set[tuple[int, int]] = set()
        for one, other in overlaps([name.value for name in names]):
            for side, facing in ((one, other), (other, one))[: 1 if one is other else 2]:
                own = {names[at].holder: at for at in reversed(facing)}
                for at in side:
                    partners = facing[0], own.get(names[at].holder, at)
                    pairs.update((min(p, at), max(p, at)) for p in partners if p != at)
        return [(names[a], names[b]) for a, b in sorted(pairs)]


def _is_entered(held: Holding) -> bool:
    """The parts of a wrapper tensor, such as a jagged one, are not further holders."""
    return not hasattr(type(held.value), "__tensor_flatten__")


def _path(root: str, held: Holding) -> str:
    return f"{root}.{held.path}" if held.path[:1] not in ("", "[") else root + held.path


def _holder(held: Holding) -> Holding:
    """The optimizer or the outermost module that has registered the tensor. Failing that, the
    outermost list, or the dict, in which it lies."""
    top = held
    for owner in held.owners():
        if owner.is_a(Optimizer):
            return owner
        if owner.is_a(nn.Module):
            if top is not held and not top.is_a(nn.Module):
                break
            top = owner
        elif top.is_a(nn.Module):
            break
        elif _is_list(owner.value) or (owner is held.owner and owner.is_a(Mapping)):
            top = owner
    return top


def _is_list(value: Any) -> bool:
    """A dict counts too if its keys are integers."""
    kind = type(value)
    return issubclass(kind, _LISTS) or (kind is dict and type(next(iter(value), "")) is int)


def _is_bookkeeping(held: Holding, first: Holding) -> bool:
    """Whether a further name is an object's way to reach its own, as an LSTM's list of weights."""
    top = next(owner for owner in held.owners() if owner.registered)
    if held.caller or held.registered or (top is held.owner and top.is_a(nn.Module)):
        return bool(held.caller)
    is_own = first.registered and any(owner.value is top.value for owner in first.owners())
    return top.is_a(Optimizer) or (is_own and top.is_a(nn.Module, Mapping))


def _is_sealed(held: Holding) -> bool:
    """Whether the object keeps its contents where Python cannot list them."""
    if held.is_a(np.ndarray):
        return bool(held.value.dtype.hasobject)
    if held.is_a(torch.Tensor, *CONTAINERS, *_EMPTY) or callable(held.value) or held.value is None:
        return held.is_a(torch.ScriptObject)
    return not (type(held.value).__dictoffset__ or attributes_of(held.value))
