# %% right
def inverse_softplus(y):
    return torch.where(y > 20, y, y.expm1().log())


# %% wrong: overflow
def inverse_softplus(y):
    return y.expm1().log()


# %% wrong: rounds to 1
def inverse_softplus(y):
    return y + (1 - (-y).exp()).log()


# %% wrong: ordinary values
def inverse_softplus(y):
    return y.log()


# %% wrong: finite, but
def inverse_softplus(y):
    return (y.exp() - 1 + 1e-6).log()


# %% wrong: For 6 the raw value
def inverse_softplus(y):
    return torch.where(y > 5, y, y.expm1().log())


# %% wrong: Even in float64
def inverse_softplus(y):
    return y.double().expm1().log().float()
