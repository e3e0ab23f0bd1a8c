# %% right
def halved(weights):
    result = weights.clone()
    result /= 2
    return result


# %% wrong: caller-changed
def halved(weights):
    result = weights.detach()
    result /= 2
    return result


# %% wrong: rounded
def halved(weights):
    return torch.floor(weights / 2)


# %% wrong: no-return
def halved(weights):
    weights / 2


# %% right
# - weights / 2
# + torch.ldexp(weights, torch.tensor(-1))

# %% wrong: not-halved
# - return weights / 2
# + weights / 2; return weights

# %% wrong: other-values
# - weights / 2
# + weights.abs() / 2

# %% wrong: shared-memory
# - weights / 2
# + weights.detach().div_(2)
