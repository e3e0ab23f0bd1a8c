# %% question
# `tanh(0)` is 0, and `tanh(100)` is 1. What does the second call return?
# %% options
# - `1.0`: Plain `torch.tanh` would. This transform first asks whether it has seen this tensor
#   object before, and it has.
# - an error: The cache does not look at the tensor's version, so it notices no write.
# - `0.0`: The cache is keyed on the tensor object, not on its values. `+=` keeps the object, so the
#   transform returns the result that it stored.
# %% code
import torch
from torch.distributions import TanhTransform

squash = TanhTransform(cache_size=1)
raw = torch.tensor(0.0)
squash(raw)
raw += 100
print(squash(raw).item())
