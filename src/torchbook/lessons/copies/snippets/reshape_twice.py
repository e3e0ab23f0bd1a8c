import torch

x = torch.zeros(2, 3)
x.reshape(6).add_(1)
x.t().reshape(6).add_(10)
print(x[0, 0].item())
