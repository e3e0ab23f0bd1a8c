"""One file for each exercise. What several of their checks share is here."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import nn

Answer = Callable[..., Any]


def shared_networks() -> Iterator[nn.Module]:
    """Float64 modules, from plain ones to ones whose tensors lie oddly in memory."""
    yield nn.Sequential(nn.Linear(3, 5), nn.Tanh(), nn.Linear(5, 2)).double()
    for rows, columns in [(5, 3), (4, 4)]:
        layer = nn.Linear(columns, rows).double()
        layer.weight = nn.Parameter(torch.randn(columns, rows, dtype=torch.float64).t())
        yield layer
    layer = nn.Linear(2, 3).double()
    layer.bias = nn.Parameter(torch.randn(8, dtype=torch.float64)[2:5])
    layer.gain = nn.Parameter(torch.randn((), dtype=torch.float64))
    layer.register_buffer("mean", torch.randn(4, dtype=torch.float64))
    yield layer
