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


# %% wrong: Keep the dtype
def snapshot(tensor):
    return torch.tensor(tensor.tolist())
