"""One file for each exercise. What several of their checks share is here."""

import copy

import torch
from torch import nn

State = dict[str, torch.Tensor]


def network() -> nn.Sequential:
    return scramble(nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2), nn.Linear(2, 2)))


def scramble(model: nn.Sequential) -> nn.Sequential:
    """Give every parameter and buffer new values."""
    for tensor in model.state_dict().values():
        if tensor.is_floating_point():
            tensor.uniform_(0.5, 2)
        else:
            tensor.add_(int(torch.randint(10, 1000, ())))
    return model


def snapshot(model: nn.Module) -> State:
    return copy.deepcopy(model.state_dict())
