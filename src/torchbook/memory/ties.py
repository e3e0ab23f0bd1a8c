"""Which of many tensors share bytes, found without trying every pair, and copies that keep that."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence

import torch

from . import torch_private
from .regions import Array, Region, hides_strides, regions

_ALIGNMENT = 64  # a copied block starts on such a boundary, so that every dtype stays aligned


def overlaps(values: Sequence[Array]) -> Iterator[tuple[list[int], list[int]]]:
    """Pairs of lists of indices: each value in one list shares bytes with each in the other.

    Values that cover the very same elements come as one list, paired with itself.
    """
    holders: dict[Region | int, list[int]] = {}
    for index, value in enumerate(values):
        if isinstance(value, torch.Tensor) and torch.nn.parameter.is_lazy(value):
            holders.setdefault(id(value), []).append(index)  # no bytes yet, but one object
        for region in regions(value):
            if 0 not in region.shape:
                holders.setdefault(region, []).append(index)
    for group in holders.values():
        if len(group) > 1:
            yield group, group
    distinct = [region for region in holders if isinstance(region, Region)]
    for run in _runs([(r.allocation.space, *r.bounds) for r in distinct]):
        if len(run) > 1:
            for one, other in _candidates([distinct[index] for index in run]):
                if one.overlaps(other):
                    yield holders[one], holders[other]


def shared(ours: Sequence[Array], theirs: Sequence[Array]) -> dict[int, int]:
    """For each index in `theirs` that shares bytes with any of `ours`, the first such of ours."""
    first: dict[int, int] = {}
    for one, other in overlaps([*ours, *theirs]):
        for left, right in ((one, other), (other, one)):
            if left[0] < len(ours):
                for index in (index - len(ours) for index in right if index >= len(ours)):
                    first[index] = min(first.get(index, left[0]), left[0])
    return dict(sorted(first.items()))


def tie_leaders(values: Sequence[Array]) -> list[int]:
    """For each value, the index of the first value that it is tied to, directly or by a chain."""
    leaders = list(range(len(values)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    for ours, theirs in overlaps(values):
        found = {leader(index) for index in (*ours, *theirs)}
        first = min(found)
        for index in found:
            leaders[index] = first
    return [leader(index) for index in range(len(values))]


def first_seen(keys: Iterable[Hashable]) -> list[int]:
    """For each key, where it first appears."""
    first: dict[Hashable, int] = {}
    return [first.setdefault(key, place) for place, key in enumerate(keys)]


def copy_together(tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    """Detached copies of strided tensors, laid out so that those that shared memory still do."""
    found = [regions(tensor)[0] for tensor in tensors]
    copies = {i: t.detach().clone() for i, t in enumerate(tensors) if not t.numel()}
    filled = [index for index in range(len(tensors)) if index not in copies]
    blocks = [found[index].allocation for index in filled]
    for run in _runs([(block.space, block.start, block.stop) for block in blocks]):
        group = [filled[index] for index in run]
        first = tensors[group[0]]
        if len(group) == 1 and 0 not in first.stride():
            copies[group[0]] = first.detach().clone()
            continue
        if hides_strides(first):
            raise ValueError(
                f"cannot copy tensors that share a storage on {first.device}, which does not say "
                "where a view lies in it. Move them to the CPU first."
            )
        base = min(found[index].allocation.start for index in group)
        low = min(found[index].bounds[0] for index in group)
        low -= (low - base) % _ALIGNMENT
        high = max(found[index].bounds[1] for index in group)
        block = torch.empty(high - low, dtype=torch.uint8, device=first.device)
        storages = {found[index].allocation: tensors[index].untyped_storage() for index in group}
        for where, storage in storages.items():
            start, stop = max(low, where.start), min(high, where.stop)
            if start < stop:
                old = block.new_empty(0).set_(storage, start - where.start, (stop - start,), (1,))
                block[start - low : stop - low] = old
        for index in group:
            tensor, offset = tensors[index], (found[index].address - low) // found[index].itemsize
            view = torch.empty(0, dtype=tensor.dtype, device=tensor.device)
            view.set_(block.untyped_storage(), offset, tensor.shape, tensor.stride())
            view = view.conj() if tensor.is_conj() else view
            copies[index] = torch_private.negated_view(view) if tensor.is_neg() else view
    return [copies[index] for index in range(len(tensors))]


def _runs(spans: list[tuple[str, int, int]]) -> Iterator[list[int]]:
    """The indices of (space, start, stop) spans, grouped into runs that no gap divides."""
    run: list[int] = []
    reach = ("", 0)
    for index in sorted(range(len(spans)), key=spans.__getitem__):
        space, start, stop = spans[index]
        if run and (space, start) >= reach:
            yield run
            run = []
        run.append(index)
        reach = max(reach, (space, stop))
    if run:
        yield run


def _candidates(run: list[Region]) -> Iterator[tuple[Region, Region]]:
    """The pairs of a run that may overlap.

    The columns of a matrix all lie within each other's bounds, but not within one row. So the
    spans are folded onto a row too, and the arrangement that leaves them thinnest is swept.
    """
    spans = [region.bounds for region in run]
    origin = spans[0][0]
    steps = [[abs(s) for n, s in zip(r.shape, r.strides, strict=True) if n > 1] for r in run]
    if row := math.gcd(*(max(each, default=0) for each in steps)):
        folded = []
        for region, (low, _) in zip(run, spans, strict=True):
            axes = zip(region.shape, region.strides, strict=True)
            width = region.itemsize + sum((n - 1) * abs(s) for n, s in axes if s % row)
            folded.append(((low - origin) % row, (low - origin) % row + width))
        if all(stop <= row for _, stop in folded):
            spans = min(spans, folded, key=_depth)
    begun: list[int] = []
    for index in sorted(range(len(run)), key=spans.__getitem__):
        begun = [other for other in begun if spans[other][1] > spans[index][0]]
        yield from ((run[other], run[index]) for other in begun)
        begun.append(index)


def _depth(spans: list[tuple[int, int]]) -> float:
    """How many spans cover a byte, on average."""
    extent = max(stop for _, stop in spans) - min(start for start, _ in spans)
    return sum(stop - start for start, stop in spans) / extent
