# %% right
def snapshot(tensor):
    with torch.no_grad():
        return torch.empty_like(tensor).copy_(tensor)


# %% wrong: shares memory
def snapshot(tensor):
    return tensor.detach().cpu()


# %% wrong: gradients still flow
def snapshot(tensor):
    return tensor.clone()


# %% wrong: still requires grad
import copy


def snapshot(tensor):
    return copy.deepcopy(tensor)


# %% wrong: `deepcopy` refuses
import copy


def snapshot(tensor):
    return copy.deepcopy(tensor).detach()


# %% wrong: and not torch.float64
def snapshot(tensor):
    return torch.tensor(tensor.tolist())


# %% right
# - tensor.detach().clone()
# + torch.tensor(tensor.tolist(), dtype=tensor.dtype)

# %% wrong: shares memory
# - tensor.detach().clone()
# + tensor.data

# %% wrong: `requires_grad` of the original changed
# - tensor.detach().clone()
# + tensor.requires_grad_(False).clone()

# %% wrong: dtype torch.float32, and not torch.int64
# - tensor.detach().clone()
# + tensor.detach() * 1.0
