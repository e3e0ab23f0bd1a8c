# %% question
# The loss is computed from the clone alone. What gradient does the original get?
# %% options
# - `None`: That would need the clone to be cut off from `w`, which is the job of `detach`.
# - `tensor([0., 0.])`: A tensor that no gradient reaches keeps `None`, not zeros. And one does
#   reach `w`.
# - `tensor([3., 3.])`: `clone` gives new memory, but autograd records it like any other operation,
#   and sends the gradient back through it to `w`.
# %% code
import torch

w = torch.ones(2, requires_grad=True)
twin = w.clone()
(3 * twin).sum().backward()
print(w.grad)
