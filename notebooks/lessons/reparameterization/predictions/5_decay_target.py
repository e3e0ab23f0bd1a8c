# %% question
# A scale starts at 0.1. Its gradient is zero, so only weight decay acts. Where does it end?
# %% options
# - `0.0`: Decay shrinks the parameter, and the parameter is not the scale but its logarithm.
# - `0.1`: That would be so with a gradient of `None`, which the optimizer skips. AdamW decays every
#   parameter that has a gradient, even a gradient of zero.
# - `1.0`: Decay takes the raw value from -2.3 to 0, and `exp(0)` is 1. The scale grew tenfold.
# %% code
import torch

log_scale = torch.tensor(0.1).log().requires_grad_()
optimizer = torch.optim.AdamW([log_scale], lr=0.1, weight_decay=0.5)
for _ in range(200):
    log_scale.grad = torch.zeros(())
    optimizer.step()
print(round(log_scale.exp().item(), 2))
