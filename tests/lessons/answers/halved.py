# %% right
def halved(weights):
    result = weights.clone()
    result /= 2
    return result


# %% wrong: caller's tensor changed
def halved(weights):
    result = weights.detach()
    result /= 2
    return result


# %% wrong: not half of it
def halved(weights):
    return torch.floor(weights / 2)


# %% wrong: `return` missing
def halved(weights):
    weights / 2
