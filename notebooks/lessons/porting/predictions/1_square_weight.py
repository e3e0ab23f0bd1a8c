# %% question
# The saved weight is (inputs, outputs). The loader transposes it if its shape does not fit. What
# does the layer compute?
# %% options
# - `[1.0, 2.0]`: That is `x @ saved`, the right answer. It needs the transpose, and a square
#   weight fits without one.
# - `[1.0, 3.0]`: The shape fits, so nothing is transposed, and the layer computes
#   `x @ saved.t()`. A strict load cannot notice.
# - an error: The key and the shape both match, and a load checks nothing else.
# %% code
import torch
from torch import nn

saved = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
layer = nn.Linear(2, 2, bias=False)
fits = saved.shape == layer.weight.shape
layer.load_state_dict({"weight": saved if fits else saved.t()})

x = torch.tensor([1.0, 0.0])
print(layer(x).tolist())
