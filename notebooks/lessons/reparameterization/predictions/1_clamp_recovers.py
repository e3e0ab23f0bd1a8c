# %% question
# `raw` starts below the clamp, and the loss is lowest at 1. Where is `raw` after 100 steps?
# %% options
# - `-0.5`: Below 0.01, a small change in `raw` changes nothing that the loss can see. So the
#   gradient is exactly 0, and so is every step.
# - `0.01`: `clamp` returns a new tensor that holds 0.01. It writes nothing into `raw`.
# - `1.0`: The loss does pull on the clamped value. But the pull reaches `raw` multiplied by the
#   clamp's slope, and out there the clamp is flat.
# %% code
import torch

raw = torch.tensor(-0.5, requires_grad=True)
optimizer = torch.optim.SGD([raw], lr=0.1)
for _ in range(100):
    optimizer.zero_grad()
    loss = (raw.clamp(min=0.01) - 1) ** 2
    loss.backward()
    optimizer.step()
print(round(raw.item(), 2))
