import torch

a = torch.zeros(2)
b = a
b += 1
b = b + 1
print(a.tolist())
