# %% question
# This is how Python swaps two items of a list. What does it do to a tensor?
# %% options
# - `[20, 10]`: A list would give this, as it hands out the items themselves. A tensor hands out
#   views of its places, and the first write changes what one of them sees.
# - `[10, 10]`: The targets are assigned from left to right, so it is the 10 that is lost.
# - `[20, 20]`: The right side is two views, not two numbers. `x[0]` is overwritten with 20, and the
#   view of `x[0]`, which now sees 20, is then written to `x[1]`.
# %% code
import torch

x = torch.tensor([10, 20])
x[0], x[1] = x[1], x[0]
print(x.tolist())
