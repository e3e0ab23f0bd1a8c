import torch

weights = torch.tensor([1.0, 2.0])
backup = weights
weights.zero_()
print(backup.tolist())
