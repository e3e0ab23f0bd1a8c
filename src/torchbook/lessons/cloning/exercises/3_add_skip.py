# %% hints
# - A deep copy runs the very same hook. Which of the names in the hook means the original, whoever
#   calls it?
# - A hook's first argument is the module that is running.
# %% explanation
# A hook that uses its first argument holds no module, so it does not matter that every copy shares
# it. `self.f = lambda x: self.layer(x)` in a constructor has the same bug: make it a method, and
# each copy passes its own `self`.

# %% given
import torch


# %% starter
def add_skip(layer):
    layer.gain = torch.nn.Parameter(torch.ones(()))
    layer.register_forward_hook(lambda module, inputs, output: output + layer.gain * inputs[0])


# %% solution
def add_skip(layer):
    layer.gain = torch.nn.Parameter(torch.ones(()))
    layer.register_forward_hook(lambda module, inputs, output: output + module.gain * inputs[0])


# %% check
import copy
from typing import Any

from torch import nn

from ....practice import require
from . import Answer


def check(answer: Answer) -> None:
    layer: Any = nn.Linear(3, 3)
    x = torch.randn(4, 3)
    plain = layer(x).detach()
    answer(layer)
    require(
        isinstance(getattr(layer, "gain", None), nn.Parameter),
        "The layer should have a parameter named `gain`.",
    )

    def adds(module: nn.Module, gain: float) -> bool:
        return torch.allclose(module(x), plain + gain * x, atol=1e-5)

    require(adds(layer, 1), "At first the layer should return its old output plus its input.")
    twin = copy.deepcopy(layer)
    nn.init.constant_(layer.gain, 2)
    nn.init.constant_(twin.gain, 5)
    require(adds(layer, 2), "The output should follow the current value of `gain`.")
    require(not adds(twin, 2), "A deep copy has its own `gain`, but still uses the original's.")
    require(adds(twin, 5), "A deep copy should add its own `gain` times the input.")
    twin(x).sum().backward()
    require(twin.gain.grad is not None, "No gradient reaches `gain`, so it cannot be trained.")
