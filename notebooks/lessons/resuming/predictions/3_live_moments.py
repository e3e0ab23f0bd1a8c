# %% question
# The optimizer's state dict is taken after one step, and read after three. Which step does it show?
# %% options
# - `1`: That would need a copy. `torch.save` makes one, by writing the values out.
# - `3`: Like a model's, an optimizer's state dict holds the live tensors, and each step writes
#   into them. To keep one in memory, use `copy.deepcopy`.
# %% code
import torch

weight = torch.zeros(1, requires_grad=True)
optimizer = torch.optim.Adam([weight])
weight.grad = torch.ones(1)
optimizer.step()

saved = optimizer.state_dict()
optimizer.step()
optimizer.step()
print(int(saved["state"][0]["step"]))
