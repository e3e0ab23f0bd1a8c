# %% question
# The state is saved while the bias is 1, and loaded after it has become 5. What is it now?
# %% options
# - `1.0`: That would need `best` to have memory of its own. `.copy()` makes a new dictionary of the
#   same tensors.
# - an error: Every key and shape matches, so there is nothing for torch to object to.
# - `5.0`: The tensors of a state dict are views of the model's memory, so `best` became 5 along
#   with the model. Loading it copies each tensor onto itself.
# %% code
from torch import nn

model = nn.Linear(1, 1)
nn.init.constant_(model.bias, 1)
best = model.state_dict().copy()
nn.init.constant_(model.bias, 5)  # stands for more training
model.load_state_dict(best)
print(model.bias.item())
