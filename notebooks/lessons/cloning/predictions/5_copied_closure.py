# %% question
# The deep copy has a `scale` of its own. Which one does its function use?
# %% options
# - `2`: The function holds the module, not the number, and reads `scale` at each call.
# - `3`: `deepcopy` does not copy functions. The twin has the very same function, and that still
#   holds the original as `net`.
# - `5`: That would need `deepcopy` to rebuild the function around the twin. It does so for a bound
#   method, but it hands on a plain function as it is.
# %% code
import copy

from torch import nn

model = nn.Module()
model.scale = 2
model.scaled = lambda x, net=model: net.scale * x
twin = copy.deepcopy(model)
model.scale, twin.scale = 3, 5
print(twin.scaled(1))
