# %% question
# Two lines add one to `b`. What has become of `a`?
# %% options
# - `[0.0, 0.0]`: That would need `b = a` to copy. It only gives the tensor a second name.
# - `[1.0, 1.0]`: `b += 1` writes into the tensor that both names refer to. `b = b + 1` makes a new
#   tensor and moves the name `b` to it, which `a` never sees.
# - `[2.0, 2.0]`: That would need `b = b + 1` to write in place. `b + 1` is a new tensor, and `=`
#   only moves the name.
# %% code
import torch

a = torch.zeros(2)
b = a
b += 1
b = b + 1
print(a.tolist())
