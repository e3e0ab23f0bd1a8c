"""Whether one entry of a state dict equals another."""

import contextlib
import reprlib
import warnings
from enum import Enum
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.parameter import is_lazy

from ...cloning.keys import rearranged
from ...cloning.values import difference
from ...memory import Array
from ..report import Finding
from .fixes import finding
from .sides import Side


def differs(key: str, a: Any, b: Any) -> Finding | None:
    a, b = _as_tensor(a), _as_tensor(b)
    if not (isinstance(a, Tensor) and isinstance(b, Tensor)):
        if _equal_objects(a, b):
            return None
        return finding("values_differ", key, f"{describe(a)} in a, {describe(b)} in b.")
    if _shape(a) != _shape(b):
        has_sizes = not any(is_lazy(tensor) or tensor.is_nested for tensor in (a, b))
        how = rearranged(a.shape, b.shape) if has_sizes else ""
        return finding(
            "shape_differs", key, f"{_shape(a)} in a, {_shape(b)} in b{how}.", transposed=bool(how)
        )
    for ours, theirs in ((a.dtype, b.dtype), (a.layout, b.layout)):
        if ours != theirs:
            return finding("dtype_differs", key, f"{ours} in a, {theirs} in b.")
    if not is_lazy(a) and (gap := difference(a, b)):
        is_matrix = a.layout == torch.strided and not a.is_nested and a.dim() == 2
        if is_matrix and a.shape == b.T.shape and not difference(a, b.T):
            return finding("values_differ", key, "the same values, transposed.", transposed=True)
        return finding("values_differ", key, gap + ".")
    return None


def _as_tensor(value: Any) -> Any:
    """A view of an array that torch can view; any other value as it is."""
    if isinstance(value, np.ndarray):
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(TypeError, ValueError):
            return torch.from_numpy(value)  # it warns of a read-only array, which is only read
    return value


def _equal_objects(a: Any, b: Any) -> bool:
    if isinstance(a, Array) != isinstance(b, Array):
        return False
    if isinstance(a, Array):
        a, b = (v.numpy(force=True) if isinstance(v, Tensor) else v for v in (a, b))
        return np.array_equal(a, b, equal_nan=a.dtype.kind in "fc" and b.dtype.kind in "fc")
    if a is b or a == b or (a != a and b != b):
        return True
    if type(a) is type(b) and type(a).__eq__ is object.__eq__ and not callable(a):
        with contextlib.suppress(TypeError, ValueError):  # no == of its own: what pickle would keep
            ours, theirs = (Side({"": v.__reduce_ex__(4)[1:3]}, "a").entries for v in (a, b))
            same_keys = ours.keys() == theirs.keys()
            return same_keys and not any(differs(key, ours[key], theirs[key]) for key in ours)
    return False


def describe(value: Any) -> str:
    if callable(value) and hasattr(value, "__name__"):
        return f"`{value.__name__}`"
    plain = value is None or isinstance(
        value, int | float | complex | str | bytes | tuple | list | set | Enum
    )
    return reprlib.repr(value) if plain else f"a value of type {type(value).__name__}"


def _shape(tensor: Tensor) -> str:
    if is_lazy(tensor):
        return "lazy, with no shape yet"
    return f"{tensor.size(0)} nested rows" if tensor.is_nested else str(list(tensor.shape))
