from torch import nn
from torch.nn.utils import parametrize

layer = nn.Linear(1, 1)
nn.init.zeros_(layer.weight)
parametrize.register_parametrization(layer, "weight", nn.Sigmoid())

nn.init.ones_(layer.weight)
print(round(layer.weight.item(), 2))
