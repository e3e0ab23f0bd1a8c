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
