import torch

raw = torch.tensor(-0.5, requires_grad=True)
optimizer = torch.optim.SGD([raw], lr=0.1)
for _ in range(100):
    optimizer.zero_grad()
    loss = (raw.clamp(min=0.01) - 1) ** 2
    loss.backward()
    optimizer.step()
print(round(raw.item(), 2))
