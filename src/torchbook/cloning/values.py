"""Comparing and copying the values of two tensors of one shape, however they are laid out."""

import contextlib
import math
from collections.abc import Iterator

import torch

_PIECE = 1 << 16  # elements looked at in one go


def difference(a: torch.Tensor, b: torch.Tensor) -> str | None:
    """None if the values are the same, NaN counting as equal to NaN; else how they differ.

    The two have one dtype and layout. They are read a piece at a time, in bounded memory.
    """
    if a.is_meta or b.is_meta:
        return None if a.is_meta == b.is_meta else "one is on the meta device, and has no values"
    a, b = a.detach(), b.detach()
    if a.is_nested:
        ours, theirs = a.unbind(), b.unbind()
        if [row.shape for row in ours] != [row.shape for row in theirs]:
            return "their rows have different lengths"
        return next(filter(None, map(difference, ours, theirs)), None)
    if a.layout != torch.strided:
        a, b = a.to_sparse_coo().coalesce(), b.to_sparse_coo().coalesce()
        if not torch.equal(a.indices(), b.indices().to(a.device)):
            return "they store elements at different places"
        a, b = a.values(), b.values()
    with contextlib.suppress(NotImplementedError):  # for float8
        if a.device == b.device and torch.equal(a, b):
            return None
    if a.is_quantized:
        a, b = a.dequantize(), b.dequantize()
    count, largest, finite = 0, 0.0, True
    wide = torch.complex128 if a.is_complex() else torch.float64
    for one, other in _pieces(a, b):
        one, other = one.cpu(), other.cpu()
        differs = (one != other) & ((one == one) | (other == other))
        if found := int(differs.sum()):
            gap = float((one.to(wide) - other.to(wide)).abs().masked_fill_(~differs, 0).max())
            count, largest, finite = count + found, max(largest, gap), finite and math.isfinite(gap)
    if not count:
        return None
    size = f"by up to {largest:.2g}" if finite else "with NaN or infinity on one side"
    return f"{count} of {a.numel()} values {'differs' if count == 1 else 'differ'}, {size}"


def _pieces(a: torch.Tensor, b: torch.Tensor) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """Matching views of the two. Flattening would copy a tensor that is not contiguous."""
    if a.numel() <= _PIECE:
        yield a, b
        return
    axis = next(axis for axis, size in enumerate(a.shape) if size > 1)
    for one, other in zip(a.chunk(2, axis), b.chunk(2, axis), strict=True):
        yield from _pieces(one, other)


def assign(old: torch.Tensor, new: torch.Tensor) -> None:
    """`copy_`, which by itself refuses a tensor made by `expand`."""
    if not old.is_sparse and 0 in old.stride():
        once = tuple(slice(None if step else 1) for step in old.stride())
        old, new = old[once], new[once]
    old.copy_(new)
