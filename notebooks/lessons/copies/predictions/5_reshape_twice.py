# %% question
# Each of two lines flattens `x` and adds to the result. Which additions reach `x`?
# %% options
# - `0.0`: That would need `reshape` always to copy. It returns a view whenever it can.
# - `1.0`: `x` can be read as six elements one step apart, so the first `reshape` is a view. No
#   single stride reads `x.t()` in order, so the second copies, and the 10 is lost.
# - `11.0`: That would need `reshape` never to copy. It copies when no stride fits.
# - an error: `view` raises when no stride fits. `reshape` copies instead, and says nothing.
# %% code
import torch

x = torch.zeros(2, 3)
x.reshape(6).add_(1)
x.t().reshape(6).add_(10)
print(x[0, 0].item())
