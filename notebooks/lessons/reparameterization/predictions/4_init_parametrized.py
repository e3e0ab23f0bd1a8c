# %% question
# `nn.Sigmoid` has no `right_inverse`, so the zero becomes the raw value. We then initialize the
# weight to 1. What is it now?
# %% options
# - `1.0`: Ones were written, but into a temporary: each read of `layer.weight` computes a new
#   tensor from the raw value.
# - `0.73`: That is `sigmoid(1)`, and would need the write to reach the raw value.
# - `0.5`: `layer.weight` computed `sigmoid(0)` in new memory. `ones_` filled that memory, and it
#   was dropped. The next read computed `sigmoid(0)` again.
# - an error: The write is legal: `nn.init` gets an ordinary tensor, and fills it.
# %% code
from torch import nn
from torch.nn.utils import parametrize

layer = nn.Linear(1, 1)
nn.init.zeros_(layer.weight)
parametrize.register_parametrization(layer, "weight", nn.Sigmoid())

nn.init.ones_(layer.weight)
print(round(layer.weight.item(), 2))
