"""Which bytes a tensor or an array covers, and whether two of them meet."""

import contextlib
from dataclasses import dataclass
from enum import StrEnum
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from . import torch_private

Array = torch.Tensor | np.ndarray


class Relation(StrEnum):
    SAME = "same"
    OVERLAP = "overlap"
    SAME_STORAGE = "same_storage"
    SEPARATE = "separate"

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True, slots=True)
class Allocation:
    """A block of memory. A storage with no true address has an address space of its own: one that
    is empty, or on a device other than the CPU and CUDA, where `data_ptr()` is 0 or a handle."""

    space: str  # "cpu", "cuda:0", "mps:0 storage 7", or with no data, "storage 7"
    start: int
    stop: int

    def meets(self, other: "Allocation") -> bool:
        inside = self.start < other.stop and other.start < self.stop
        return self == other or (self.space == other.space and inside)


@dataclass(frozen=True, slots=True)
class Region:
    """The elements of one strided view. Addresses and strides are in bytes."""

    allocation: Allocation
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int

    @property
    def bounds(self) -> tuple[int, int]:
        """The lowest byte covered, and one past the highest."""
        if 0 in self.shape:
            return self.address, self.address
        reach = [(size - 1) * step for size, step in zip(self.shape, self.strides, strict=True)]
        low = self.address + sum(r for r in reach if r < 0)
        return low, low + sum(map(abs, reach)) + self.itemsize

    def overlaps(self, other: "Region") -> bool:
        """Whether the two have a byte in common. Exact; no memory is read."""
        (low, high), (other_low, other_high) = self.bounds, other.bounds
        if self.allocation.space != other.allocation.space:
            return False
        if max(low, other_low) >= min(high, other_high):
            return False
        return bool(np.shares_memory(_outline(self), _outline(other)))


def relation(a: Array, b: Array) -> Relation:
    """Return how two tensors or NumPy arrays are related in memory, as one of four strings.

    "same": one object. "overlap": a byte in common. "same_storage": one block of memory, but no
    byte in common. "separate": different blocks.

    >>> x = torch.arange(6)
    >>> relation(x, x), relation(x, x[2:]), relation(x[::2], x[1::2]), relation(x, x.clone())
    ('same', 'overlap', 'same_storage', 'separate')
    """
    ours, theirs = regions(a), regions(b)
    if a is b:
        return Relation.SAME
    pairs = [(one, other) for one in ours for other in theirs]
    if any(one.overlaps(other) for one, other in pairs):
        return Relation.OVERLAP
    if any(one.allocation.meets(other.allocation) for one, other in pairs):
        return Relation.SAME_STORAGE
    return Relation.SEPARATE


def regions(value: Array) -> list[Region]:
    """The memory that `value` covers: one region, or several for a sparse or nested tensor."""
    if isinstance(value, np.ndarray):
        address, allocation = value.__array_interface__["data"][0], _array_allocation(value)
        return [Region(allocation, address, value.shape, value.strides, value.itemsize)]
    if not isinstance(value, torch.Tensor):
        raise TypeError(f"expected a tensor or a NumPy array, found {type(value).__name__}")
    return [_tensor_region(part) for part in strided_parts(value)]


def strided_parts(tensor: torch.Tensor) -> list[torch.Tensor]:
    """The ordinary tensors in which `tensor` keeps its data. A lazy parameter has none yet."""
    if torch.nn.parameter.is_lazy(tensor):
        return []
    if hasattr(tensor, "__tensor_flatten__"):
        inner = [getattr(tensor, name) for name in tensor.__tensor_flatten__()[0]]
        return [p for t in inner if isinstance(t, torch.Tensor) for p in strided_parts(t)]
    if tensor.is_nested:
        return list(tensor.unbind())
    if tensor.layout == torch.strided:
        return [tensor]
    if tensor.layout == torch.sparse_coo:
        return torch_private.coo_parts(tensor)
    if tensor.layout in (torch.sparse_csr, torch.sparse_bsr):
        return [tensor.values(), tensor.crow_indices(), tensor.col_indices()]
    if tensor.layout in (torch.sparse_csc, torch.sparse_bsc):
        return [tensor.values(), tensor.ccol_indices(), tensor.row_indices()]
    raise TypeError(f"cannot see the memory of a tensor with layout {tensor.layout}")


def hides_strides(tensor: torch.Tensor) -> bool:
    """On these devices every view claims to be contiguous from the start of its storage. So views
    of one storage all count as overlapping, and equal regions need not be the same elements."""
    return tensor.device.type in ("lazy", "xla")


def _tensor_region(tensor: torch.Tensor) -> Region:
    allocation, size = _storage_allocation(tensor), tensor.element_size()
    address = allocation.start + int(tensor.storage_offset()) * size
    strides = tuple(step * size for step in tensor.stride())
    return Region(allocation, address, tuple(tensor.shape), strides, size)


def _storage_allocation(tensor: torch.Tensor) -> Allocation:
    storage = tensor.untyped_storage()
    size, own = storage.nbytes(), f"storage {torch_private.storage_id(storage)}"
    if tensor.is_meta or not size:
        return Allocation(own, 1, 1 + size)
    if not (tensor.is_cpu or tensor.is_cuda):
        return Allocation(f"{tensor.device} {own}", 1, 1 + size)
    return Allocation(str(tensor.device), storage.data_ptr(), storage.data_ptr() + size)


def _array_allocation(array: np.ndarray) -> Allocation:
    """Follow `base` to whatever owns the memory: an array, a tensor or a buffer."""
    owner: Any = array
    while True:
        if isinstance(owner, torch.Tensor):
            return _storage_allocation(owner)
        if isinstance(owner, np.ndarray):
            array = owner
        base = owner.obj if isinstance(owner, memoryview) else getattr(owner, "base", None)
        if base is None:
            break
        owner = base
    if owner is not array:
        # An owner that is no buffer, such as a DLPack capsule, shows only the last array's bytes.
        with contextlib.suppress(TypeError, ValueError, BufferError):
            array = np.frombuffer(owner, np.uint8)
    return Allocation("cpu", *np.lib.array_utils.byte_bounds(array))


def _outline(region: Region) -> np.ndarray:
    """An array with the region's geometry, for NumPy's overlap solver. It must never be read."""
    interface = {
        "version": 3,
        "data": (region.address, True),
        "shape": region.shape,
        "strides": region.strides,
        "typestr": f"|V{region.itemsize}",
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))
