import torch
from torch.distributions import TanhTransform

squash = TanhTransform(cache_size=1)
raw = torch.tensor(0.0)
squash(raw)
raw += 100
print(squash(raw).item())
