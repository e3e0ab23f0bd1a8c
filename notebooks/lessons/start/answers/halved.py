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


# %% wrong: rounded down
def halved(weights):
    return torch.floor(weights / 2)


# %% wrong: `return` missing
def halved(weights):
    weights / 2


# %% right
# - weights / 2
# + torch.ldexp(weights, torch.tensor(-1))

# %% wrong: nothing halved
# - return weights / 2
# + weights / 2; return weights

# %% wrong: not half of it
# - weights / 2
# + weights.abs() / 2
