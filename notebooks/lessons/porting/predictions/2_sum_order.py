# %% question
# Three float32 numbers are added in two orders. What are the two sums?
# %% options
# - `1.0 1.0`: That holds for real numbers. Floating point rounds after each addition.
# - `1.0 0.0`: Near 100 million, float32 numbers are 8 apart, so `b + c` rounds to `b`. The order
#   of a sum decides what is lost, and two right programs may add in different orders.
# - `0.0 0.0`: `a + b` is exactly 0, and adding 1 to that loses nothing.
# %% code
import torch

a, b, c = torch.tensor([1e8, -1e8, 1.0])
print(((a + b) + c).item(), (a + (b + c)).item())
