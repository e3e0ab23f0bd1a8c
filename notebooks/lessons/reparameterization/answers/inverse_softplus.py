# %% right
def inverse_softplus(y):
    return torch.where(y > 20, y, y.expm1().log())


# %% wrong: overflow
def inverse_softplus(y):
    return y.expm1().log()


# %% wrong: small-end
def inverse_softplus(y):
    return y + (1 - (-y).exp()).log()


# %% wrong: log-itself
def inverse_softplus(y):
    return y.log()


# %% wrong: digits-lost
def inverse_softplus(y):
    return (y.exp() - 1 + 1e-6).log()


# %% wrong: y-itself
def inverse_softplus(y):
    return torch.where(y > 5, y, y.expm1().log())


# %% wrong: overflow
def inverse_softplus(y):
    return y.double().expm1().log().float()


# %% right
# - y + (-torch.expm1(-y)).log()
# + torch.where(y < 1e-6, y.log(), torch.where(y > 15, y, (y.double().exp() - 1).log().float()))

# %% wrong: not-a-number
# - y + (-torch.expm1(-y)).log()
# + (y > 20) * y + (y <= 20) * y.expm1().log()

# %% wrong: digits-lost
# - y + (-torch.expm1(-y)).log()
# + torch.where((y > 1e-4) & (y < 0.001), (y.exp() - 1).log() + 0.01, y + (-torch.expm1(-y)).log())
# %% wrong: one-branch
# - y + (-torch.expm1(-y)).log()
# + y if y.max() > 20 else torch.expm1(y).log()
# %% wrong: one-branch
# - y + (-torch.expm1(-y)).log()
# + y if y > 20 else torch.expm1(y).log()

# %% wrong: caller-changed
# - y + (
# + y.add_(
# - .log()
# + .log())
# - y.add_(-torch
# + y.add_((-torch

# %% wrong: not-a-number
# - -torch.expm1
# + torch.expm1

# %% wrong: ordinary
# - y + (
# + y - (
