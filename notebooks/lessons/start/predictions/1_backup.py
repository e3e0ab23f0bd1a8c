# %% question
# We keep a backup, and then change the weights. What does this print?
# %% options
# - `[1.0, 2.0]`: That would need a second tensor, and `=` never makes one.
# - `[0.0, 0.0]`: `=` gave the one tensor a second name. `zero_()` wrote into that tensor, so both
#   names show the zeros.
# - an error: Nothing stops a write to a tensor that has two names. That is what makes this kind of
#   bug quiet.
# %% code
import torch

weights = torch.tensor([1.0, 2.0])
backup = weights
weights.zero_()
print(backup.tolist())
