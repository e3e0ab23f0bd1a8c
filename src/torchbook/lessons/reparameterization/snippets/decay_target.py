import torch

log_scale = torch.tensor(0.1).log().requires_grad_()
optimizer = torch.optim.AdamW([log_scale], lr=0.1, weight_decay=0.5)
for _ in range(200):
    log_scale.grad = torch.zeros(())
    optimizer.step()
print(round(log_scale.exp().item(), 2))
