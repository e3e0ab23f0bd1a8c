import torch

x = torch.tensor([10, 20])
x[0], x[1] = x[1], x[0]
print(x.tolist())
