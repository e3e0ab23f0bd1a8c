# %% question
# The copy is given a whole new bias, and nothing is written in place. What is the original's?
# %% options
# - `0.0`: That would hold if `bias` were an ordinary attribute. A module keeps its parameters in a
#   dictionary, and `copy.copy` did not copy the dictionary.
# - `1.0`: `copy.copy` makes a new module that holds the same dictionary of parameters. The
#   assignment changed an entry of that dictionary, for both modules.
# - an error: A parameter may be replaced by another, and torch cannot tell who else looks.
# %% code
import copy

import torch
from torch import nn

layer = nn.Linear(1, 1)
nn.init.zeros_(layer.bias)
twin = copy.copy(layer)
twin.bias = nn.Parameter(torch.ones(1))
print(layer.bias.item())
