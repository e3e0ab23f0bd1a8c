# %% question
# Training is nearly done, so the gradient is tiny. A new Adam takes one step. How far?
# %% options
# - `0.0`: That would be SGD's step: the rate times the gradient, which is 0.00001.
# - `0.1`: Adam divides the gradient by its recent size. With no history, that is its own size, so
#   the first step moves every weight by the whole rate, however small its gradient.
# - `0.01`: Adam's average of the gradient does start at a tenth of it, but Adam corrects for that.
# %% code
import torch

weight = torch.zeros(1, requires_grad=True)
optimizer = torch.optim.Adam([weight], lr=0.1)
weight.grad = torch.tensor([-0.0001])
optimizer.step()
print(round(weight.item(), 3))
