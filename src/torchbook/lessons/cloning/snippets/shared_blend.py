import torch

online = torch.tensor(8.0)
target = online  # an encoder that both networks use
tau = 0.5
target.mul_(1 - tau).add_(online, alpha=tau)
print(online.item())
