"""One file for each exercise. What several of their checks share is here."""

from collections.abc import Iterator

from torch import nn

from torchbook.lab.kit import numbers


def networks() -> Iterator[tuple[nn.Module, str]]:
    """Float64 modules, from a plain one to some whose tensors lie oddly, and a note on each."""
    plain = nn.Sequential(nn.Linear(3, 2), nn.Tanh(), nn.Linear(2, 2))
    yield plain.double(), "network is a Sequential with two Linear layers"
    for rows, columns in [(2, 3), (2, 2)]:
        layer = nn.Linear(columns, rows).double()
        layer.weight = nn.Parameter(numbers(columns, rows).double().t())
        yield layer, f"network is a Linear whose weight has the strides {layer.weight.stride()}"
    layer = nn.Linear(2, 3).double()
    layer.bias = nn.Parameter(numbers(8).double()[2:5])
    layer.gain = nn.Parameter(numbers().double())
    layer.register_buffer("mean", numbers(4).double())
    yield layer, "network has a bias that is part of a larger block, a 0-d gain and a buffer, mean"
    plain[0].requires_grad_(False)
    plain[2].eval()
    yield plain, "network is the Sequential again, with layer 0 frozen and layer 2 in eval mode"
