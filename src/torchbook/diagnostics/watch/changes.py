"""What changed between two moments, told by checksums so that no value has to be kept."""

import ctypes
import math
import zlib
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.weak import WeakIdKeyDictionary

from ...memory import Array, regions, strided_parts

_PIECE = 1 << 22  # bytes copied in one go, of a tensor that cannot be read where it lies


class Reading(NamedTuple):
    place: Hashable  # equal at two moments only for the same elements of the same live memory
    checksum: int


Read = Callable[[Array], Reading]


class Reader:
    """Reads this process's tensors and arrays. It keeps none of them alive."""

    def __init__(self) -> None:
        self._tokens = WeakIdKeyDictionary()  # an address can be used again, and a token cannot

    def __call__(self, value: Array) -> Reading:
        owner: Any = value
        while isinstance(owner, np.ndarray) and isinstance(owner.base, Array):
            owner = owner.base
        if isinstance(owner, torch.Tensor):
            owner = next((part.untyped_storage() for part in strided_parts(owner)), owner)
        checksum = 0
        for part in [value] if isinstance(value, np.ndarray) else strided_parts(value):
            for piece in _pieces(part):
                checksum = zlib.crc32(piece, checksum)
        return Reading((self._tokens.setdefault(owner, object()), *regions(value)), checksum)


def _pieces(part: Any) -> Iterator[Any]:
    """Buffers that together hold the elements of a strided tensor or array."""
    region = regions(part)[0]
    (low, high), size = region.bounds, region.itemsize * math.prod(region.shape)
    if not size or region.allocation.space.startswith("storage"):
        return
    if region.allocation.space == "cpu" and high - low == size and 0 not in region.strides:
        yield (ctypes.c_char * size).from_address(low)
        return
    part = part.detach() if isinstance(part, torch.Tensor) else part
    once = part[(*(slice(None if step else 1) for step in region.strides), ...)]  # after `expand`
    if once.nbytes > _PIECE and (longest := max(once.shape)) > 1:
        before = (slice(None),) * list(once.shape).index(longest)
        for half in (slice(longest // 2), slice(longest // 2, None)):
            yield from _pieces(once[(*before, half)])
    elif isinstance(once, np.ndarray):
        yield once.tobytes()
    else:
        dense = once.cpu().contiguous()
        yield ctypes.string_at(dense.data_ptr(), dense.nbytes)
