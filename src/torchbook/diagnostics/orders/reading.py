"""Turn a record of orders into arrays of indices, or say what is wrong with it."""

import math
import operator
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
import torch

from ...support.wording import counted

Epoch = list[np.ndarray]  # each rank's indices


def read_size(size: Any) -> int:
    expected = "size: expected the number of items in the data set"
    several = math.prod(getattr(size, "shape", ())) != 1  # the data set itself, as a tensor
    if several or isinstance(size, bool) or not hasattr(size, "__index__"):
        raise TypeError(f"{expected}, found {type(size).__name__}. Pass len(dataset).")
    if not 0 <= operator.index(size) < 2**63:
        raise ValueError(f"{expected}, found {size}. Pass len(dataset).")
    return operator.index(size)


def read_orders(orders: Any, size: int) -> list[Epoch]:
    epochs = [
        [
            _read_indices(indices, f"orders[{number}][{rank}]", size)
            for rank, indices in enumerate(_entries(epoch, f"orders[{number}]", "ranks"))
        ]
        for number, epoch in enumerate(_entries(orders, "orders", "epochs"))
    ]
    if not epochs or not epochs[0]:
        raise ValueError("orders: expected at least one epoch of at least one rank, found none.")
    for number, epoch in enumerate(epochs):
        if len(epoch) != len(epochs[0]):
            raise ValueError(
                f"orders[{number}]: expected {counted(len(epochs[0]), 'rank')}, as in epoch 0, "
                f"found {len(epoch)}. If the job changed size, audit each stretch by itself."
            )
    return epochs


def _entries(value: Any, where: str, what: str) -> Iterable[Any]:
    """One level of the nesting, in order."""
    if isinstance(value, torch.Tensor):
        # NumPy lacks some float types, and all floats are refused further on.
        value = (value.float() if value.is_floating_point() else value).numpy(force=True)
    if isinstance(value, Mapping) and all(key in value for key in range(len(value))):
        return [value[key] for key in range(len(value))]
    if np.iterable(value) and not isinstance(value, str | bytes | Set | Mapping):
        return value
    raise ValueError(
        f"{where}: expected a list of {what}, found {type(value).__name__}. The layout is "
        "orders[epoch][rank] = indices; for one process, pass [[order] for order in orders]."
    )


def _read_indices(value: Any, where: str, size: int) -> np.ndarray:
    entries = _entries(value, where, "indices")
    if not isinstance(entries, np.ndarray) or entries.dtype.kind not in "iu" or entries.ndim != 1:
        entries = list(entries)
        if set(map(type, entries)) - {int}:
            entries = [x.tolist() if hasattr(x, "tolist") else x for x in entries]
        for kind in set(map(type, entries)) - {int}:
            raise ValueError(
                f"{where}: expected a flat list of integer indices, found {kind.__name__} in it. "
                "Record the items' indices rather than their values, and join batches first."
            )
    indices = np.asarray(entries)
    outside = np.flatnonzero((indices < 0) | (indices >= size))
    if outside.size:
        raise ValueError(
            f"{where}[{outside[0]}]: index {entries[outside[0]]} is out of range for "
            f"{counted(size, 'item')}. Indices count from 0, and size is the length of the whole "
            "data set, not of one rank's share."
        )
    return indices.astype(np.int64)  # a copy, since the report keeps it
