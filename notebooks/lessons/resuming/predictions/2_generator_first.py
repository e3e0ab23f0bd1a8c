# %% question
# The generator is restored, and then the model is built. Is the next random number the same?
# %% options
# - `True`: It would be, if nothing drew a number in between.
# - `False`: A new layer draws its first weights from the same generator, even if you are about to
#   load others. Restore the generator last.
# %% code
import torch
from torch import nn

saved = torch.get_rng_state()
expected = torch.rand(1)

torch.set_rng_state(saved)
model = nn.Linear(2, 2)
print(torch.rand(1).equal(expected))
