"""The facts behind `tb.show`: which names hold which tensor objects, in which blocks of memory."""

import ctypes
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from ...diagnostics.watch.holders import Name
from ...memory import Allocation, Array, Region, regions

MOST_CELLS = 24  # a longer block is drawn in bins
_BINS = 60
_GRAPH_STEPS = 2000  # how far an autograd graph is followed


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

    def values(self) -> list[complex]:
        """The values that are drawn, or none where they cannot be read as numbers."""
        most = MOST_CELLS if self.length <= MOST_CELLS else 5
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
        return numbers


def blocks(names: Iterable[Name]) -> list[Block]:
    """Every block of memory that the names lead to, with like keys next to each other."""
    views: dict[int, View] = {}
    for name in names:
        if id(value := name.value) not in views:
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


def spell(values: Iterable[complex]) -> dict[str, str]:
    """For the `repr` of each value, its text. That has three digits, or as many more as it takes
    to differ from the other values, and to look like a whole number only if it is one."""
    pending, texts = {repr(value): value for value in values}, dict[str, str]()
    for digits in range(3, 18):
        alike = defaultdict[str, set[complex]](set)
        for key, value in pending.items():
            is_whole = isinstance(value, int) or (abs(value) < 1e15 and value == int(value.real))
            texts[key] = str(int(value.real)) if is_whole else f"{value:.{digits}g}"
            alike[texts[key]].add(value)
        pending = {
            key: value
            for key, value in pending.items()
            if len(alike[texts[key]]) > 1 or (abs(value) < 1e15 and _looks_whole(texts[key], value))
        }
    return texts


def _looks_whole(text: str, value: complex) -> bool:
    return not value.imag and complex(text).real.is_integer() and complex(text) != value


def _place(view: View) -> tuple[str, int]:
    return view.region.allocation.space, view.region.allocation.start
