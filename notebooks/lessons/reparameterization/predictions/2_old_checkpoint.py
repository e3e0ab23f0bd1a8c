# %% question
# A model gains an `exp`, and then loads its old checkpoint. What standard deviation results?
# %% options
# - `0.1`: That would need loading to apply the inverse. It knows nothing about `forward`.
# - `1.1`: `load_state_dict` copies 0.1 into the parameter, which is now a raw value, and `exp(0.1)`
#   is 1.1.
# - `-2.3`: That is `log(0.1)`, which the checkpoint would have had to hold.
# - an error: The key and the shape both match, and loading checks nothing else.
# %% code
import torch
from torch import nn


class Noise(nn.Module):
    def __init__(self):
        super().__init__()
        self.std = nn.Parameter(torch.tensor(0.0))

    def forward(self):
        return self.std.exp()  # the old version returned self.std


model = Noise()
model.load_state_dict({"std": torch.tensor(0.1)})  # saved by the old version
print(round(model().item(), 1))
