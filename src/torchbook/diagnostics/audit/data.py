"""The part of the walk that an audit copies and puts back: data, not the machinery around it."""

import sys
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn

from ...memory.walk import CONTAINERS, Holding, holdings

_DEEPEST = 3  # objects within objects: a model may refer to its trainer, and so to a whole data set


def data_in(root: Any) -> list[Holding]:
    return [held for held in holdings(root, _is_data) if not held.again]


def tensors_in(**named: Any) -> dict[str, Tensor]:
    """Each tensor in the arguments, by a path such as `inputs[0]['x']`."""
    return {h.path: h.value for h in data_in(SimpleNamespace(**named)) if h.is_a(Tensor)}


def is_record(value: Any) -> bool:
    """Whether its attributes are data, unlike those of a function, a logger or a thread."""
    if issubclass(type(value), Tensor | type | torch.optim.Optimizer):
        return False
    package = type(value).__module__.partition(".")[0]
    return type(value) is SimpleNamespace or package not in sys.stdlib_module_names


def _is_data(held: Holding) -> bool:
    if held.is_a(nn.Module, *CONTAINERS):
        return True
    depth = sum(not owner.is_a(nn.Module, *CONTAINERS) for owner in held.owners())
    return depth <= _DEEPEST and is_record(held.value)
