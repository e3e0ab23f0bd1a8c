"""The facts behind `tb.show`: which names hold which tensor objects, in which blocks of memory."""

import ctypes
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from ...memory import Allocation, Array, Region, regions
from ...memory.walk import holdings

MOST_CELLS = 24  # a longer block is drawn in bins
_BINS = 60
_GRAPH_STEPS = 2000  # how far an autograd graph is followed
DRAWABLE = Array | torch.nn.Module | torch.optim.Optimizer | Mapping | list | tuple


@dataclass(frozen=True)
class Name:
    holder: str
    key: str = ""  # the place inside a module, a state dict or an optimizer

    def __str__(self) -> str:
        return f"{self.holder}.{self.key}" if self.key else self.holder


@dataclass(eq=False)
class View:
    """One tensor object or array, and every name for it."""

    value: Array
    region: Region
    names: list[Name] = field(default_factory=list)

    @property
    def title(self) -> str:
        is_dense = getattr(self.value, "layout", torch.strided) == torch.strided
        return f"{type(self.value).__name__} {'' if is_dense else 'values '}{self.region.shape}"

    @property
    def dtype(self) -> str:
        return str(self.value.dtype).removeprefix("torch.")

    @property
    def count(self) -> int:
        return math.prod(self.region.shape)


@dataclass(eq=False)
class Block:
    """One stretch of memory, counted in the elements of its first view."""

    allocation: Allocation
    views: list[View]

    @property
    def itemsize(self) -> int:
        return self.views[0].region.itemsize or 1

    @property
    def length(self) -> int:
        return -(-(self.allocation.stop - self.allocation.start) // self.itemsize)

    @property
    def contents(self) -> str:
        device = self.allocation.space.partition(" ")[0]
        where = {"cpu": "", "storage": " (no data)"}.get(device, f" on {device}")
        return f"{self.length:,} {self.views[0].dtype}{where}"

    def covered(self, region: Region) -> list[bool]:
        """For each cell, or each bin of a long block, whether `region` has a byte in it."""
        count = min(_BINS, self.length)
        edges = [self.length * i // max(count, 1) * self.itemsize for i in range(count + 1)]
        start = self.allocation.start
        return [
            region.overlaps(Region(self.allocation, start + low, (high - low,), (1,), 1))
            for low, high in pairwise(edges)
        ]

    def indices(self, view: View) -> dict[int, str]:
        """For each cell of a short block, the index by which `view` reaches it."""
        region, found = view.region, dict[int, str]()
        if view.count <= 4 * MOST_CELLS and region.itemsize == self.itemsize:
            for index in np.ndindex(*region.shape):
                address = region.address + sum(map(int.__mul__, index, region.strides))
                cell = (address - self.allocation.start) // self.itemsize
                found[cell] = "many" if cell in found else f"[{','.join(map(str, index))}]"
        return found

    def values(self, most: int) -> list[str]:
        """The first values, or none where they cannot be read as numbers."""
        first, numbers = self.views[0].value, []
        size = min(most, (self.allocation.stop - self.allocation.start) // self.itemsize)
        if self.allocation.space != "cpu" or not size:
            return []
        raw = bytearray(ctypes.string_at(self.allocation.start, size * self.itemsize))
        if isinstance(first, torch.Tensor):
            if not first.is_quantized:
                numbers = torch.frombuffer(raw, dtype=first.dtype).tolist()
        elif first.dtype.kind in "biufc":
            numbers = np.frombuffer(raw, first.dtype).tolist()
        return [_number(n) for n in numbers]


def blocks(named: Mapping[str, Any]) -> list[Block]:
    """Every block of memory that the named things hold, with like keys next to each other."""
    views: dict[int, View] = {}
    for name, value in _tensors(named):
        if id(value) not in views:
            nowhere = Region(Allocation(f"storage of {id(value)}", 1, 1), 1, (0,), (1,), 1)
            views[id(value)] = View(value, next(iter(regions(value)), nowhere))
        views[id(value)].names.append(name)
    found: list[Block] = []
    for view in sorted(views.values(), key=_place):
        new = view.region.allocation
        if found and (old := found[-1].allocation).meets(new):
            found[-1].allocation = Allocation(old.space, old.start, max(old.stop, new.stop))
            found[-1].views.append(view)
        else:
            found.append(Block(new, [view]))
    order = {view: at for at, view in enumerate(views.values())}
    keys: dict[str, int] = {}
    for view, at in order.items():
        keys.setdefault(view.names[0].key, at)
    for block in found:
        block.views.sort(key=order.__getitem__)
    return sorted(found, key=lambda b: (keys[b.views[0].names[0].key], order[b.views[0]]))


def gradient_targets(view: View, views: list[View]) -> list[View]:
    """Those of `views` into which a backward pass from `view` would flow first."""
    others = [other for other in views if other is not view]
    by_leaf = {id(other.value): other for other in others}
    by_node = {node: v for v in others if (node := getattr(v.value, "grad_fn", None))}
    pending, seen, found = [getattr(view.value, "grad_fn", None)], set[Any](), []
    while pending and len(seen) < _GRAPH_STEPS:
        node = pending.pop()
        if node is not None and node not in seen:
            seen.add(node)
            if target := by_node.get(node) or by_leaf.get(id(getattr(node, "variable", None))):
                found.append(target)
            else:
                pending += [following for following, _ in node.next_functions]
    return found


def _number(value: Any) -> str:
    whole = isinstance(value, int) or (abs(value) < 1e6 and value == int(value.real))
    return str(int(value.real)) if whole else f"{value:.3g}"


def _place(view: View) -> tuple[str, int]:
    return view.region.allocation.space, view.region.allocation.start


def _tensors(named: Mapping[str, Any]) -> Iterator[tuple[Name, Array]]:
    for holder, thing in named.items():
        if not isinstance(thing, DRAWABLE):
            raise TypeError(
                f"{holder}: expected a tensor, an array, a module, a state dict or an optimizer, "
                f"found {type(thing).__name__}"
            )
    found = [(h, held) for h, thing in named.items() for held in holdings(thing) if held.has_memory]
    registered = {id(held.value) for _, held in found if held.registered}
    for holder, held in found:
        if held.caller and held.again:
            continue  # a function that refers to its own module is no tie
        if id(held.value) in registered or not held.is_global:  # a global table belongs to nobody
            yield Name(holder, held.path), held.value
