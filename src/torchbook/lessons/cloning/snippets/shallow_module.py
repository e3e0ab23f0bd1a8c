import copy

import torch
from torch import nn

layer = nn.Linear(1, 1)
nn.init.zeros_(layer.bias)
twin = copy.copy(layer)
twin.bias = nn.Parameter(torch.ones(1))
print(layer.bias.item())
