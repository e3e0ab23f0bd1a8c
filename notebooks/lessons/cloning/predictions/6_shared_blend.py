# %% question
# A value is blended halfway toward itself, in place. What does the online network hold now?
# %% options
# - `6.0`: `mul_` halves the one tensor to 4. `add_` then reads that 4 as the online value, and adds
#   half of it.
# - `8.0`: The formula gives `0.5 * 8 + 0.5 * 8`. But it is run in two steps, and the first has
#   changed `online` before the second reads it.
# - `4.0`: That is the value after `mul_`. `add_` still adds half of it.
# %% code
import torch

online = torch.tensor(8.0)
target = online  # an encoder that both networks use
tau = 0.5
target.mul_(1 - tau).add_(online, alpha=tau)
print(online.item())
