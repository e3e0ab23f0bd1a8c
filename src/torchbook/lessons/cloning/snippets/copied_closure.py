import copy

from torch import nn

model = nn.Module()
model.scale = 2
model.scaled = lambda x, net=model: net.scale * x
twin = copy.deepcopy(model)
model.scale, twin.scale = 3, 5
print(twin.scaled(1))
