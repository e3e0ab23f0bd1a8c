import torch

w = torch.ones(2, requires_grad=True)
twin = w.clone()
(3 * twin).sum().backward()
print(w.grad)
