"""One file for each exercise. What several of their checks share is here."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import nn

Answer = Callable[..., Any]


State = Mapping[str, torch.Tensor]


def shared_network() -> nn.Sequential:
    return shared_scramble(nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3), nn.Linear(3, 3)))


def shared_scramble(model: nn.Sequential) -> nn.Sequential:
    for tensor in model.state_dict().values():
        if tensor.is_floating_point():
            tensor.uniform_(0.5, 2)
        else:
            tensor.add_(int(torch.randint(10, 1000, ())))
    return model


def shared_snapshot(model: nn.Module) -> State:
    return copy.deepcopy(model.state_dict())


def shared_close(a: State, b: State) -> bool:
    return all(torch.allclose(a[key].double(), b[key].double(), atol=1e-5) for key in b)
