# %% question
# The first layer returns -3, and a hook keeps that output. What does the list hold afterwards?
# %% options
# - `-3.0`: It did when the hook ran. But the hook kept the tensor itself, and not a copy.
# - `0.0`: `inplace=True` makes the ReLU write into its input, which is the very tensor that the
#   hook kept. A recording has to clone.
# - an error: The linear layer's backward pass does not need its output, so autograd allows this.
# %% code
import torch
from torch import nn

model = nn.Sequential(nn.Linear(1, 1, bias=False), nn.ReLU(inplace=True))
nn.init.constant_(model[0].weight, -3)

kept = []
model[0].register_forward_hook(lambda layer, inputs, output: kept.append(output))
model(torch.ones(1))
print(kept[0].item())
