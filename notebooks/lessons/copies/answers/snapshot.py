# %% right
def snapshot(tensor):
    with torch.no_grad():
        return torch.empty_like(tensor).copy_(tensor)


# %% wrong: shared-memory
def snapshot(tensor):
    return tensor.detach().cpu()


# %% wrong: still-in-graph
def snapshot(tensor):
    return tensor.clone()


# %% wrong: requires-grad
import copy


def snapshot(tensor):
    return copy.deepcopy(tensor)


# %% wrong: deepcopy-refused
import copy


def snapshot(tensor):
    return copy.deepcopy(tensor).detach()


# %% wrong: dtype
def snapshot(tensor):
    return torch.tensor(tensor.tolist())


# %% right
# - tensor.detach().clone()
# + torch.tensor(tensor.tolist(), dtype=tensor.dtype)

# %% wrong: shared-memory
# - tensor.detach().clone()
# + tensor.data

# %% wrong: caller-flag-changed
# - tensor.detach().clone()
# + tensor.requires_grad_(False).clone()

# %% wrong: dtype
# - tensor.detach().clone()
# + tensor.detach() * 1.0

# %% wrong: dtype
# - tensor.detach().clone()
# + tensor.detach() + 0

# %% wrong: through-numpy
# - tensor.detach().clone()
# + torch.tensor(tensor.detach().numpy())
