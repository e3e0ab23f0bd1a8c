# %% question
# One tensor is saved under two names, as tied weights are. Which names come back?
# %% options
# - `['embed', 'head']`: That would need the library to write the values twice. It will not do that
#   unasked, because the two would come back untied.
# - `['embed']`: `save_model` drops a name like this. `save` does not choose for you.
# - an error: Each name in the header has bytes of its own, so the format cannot say that two names
#   are one tensor. The library refuses, sooner than lose the tie in silence.
# %% code
import safetensors.torch
import torch

weight = torch.ones(2, 2)
data = safetensors.torch.save({"embed": weight, "head": weight})
print(sorted(safetensors.torch.load(data)))
