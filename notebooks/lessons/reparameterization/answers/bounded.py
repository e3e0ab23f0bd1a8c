# %% right
def bounded(raw, low, high):
    return (low + high) / 2 + (high - low) / 2 * torch.tanh(raw)


# %% right
def bounded(raw, low, high):
    return torch.lerp(torch.full_like(raw, low), torch.full_like(raw, high), raw.sigmoid())


# %% right
def bounded(raw, low, high):
    return low + (high - low) / (1 + (-raw).exp())


# %% wrong: outside the bounds
def bounded(raw, low, high):
    return low + (high - low) * raw.tanh()


# %% wrong: cannot get near
def bounded(raw, low, high):
    return low + raw.sigmoid()


# %% wrong: is flat
def bounded(raw, low, high):
    return raw.clamp(low, high).detach() + (raw - raw.detach())


# %% wrong: no gradient
def bounded(raw, low, high):
    return low + (high - low) * raw.detach().sigmoid()


# %% wrong: falls
def bounded(raw, low, high):
    return high - (high - low) * raw.sigmoid()


# %% wrong: has a corner
def bounded(raw, low, high):
    return low + (high - low) * (raw / 12 + 0.5).clamp(0, 1)


# %% right
# - raw.sigmoid()
# + (raw / (1 + raw.abs()) + 1) / 2

# %% right
# - raw.sigmoid()
# + (raw.atan() / torch.pi + 0.5)

# %% wrong: is NaN
# - raw.sigmoid()
# + raw.exp() / (1 + raw.exp())

# %% wrong: has a corner
# - raw.sigmoid()
# + torch.where(raw > 0, 3 * raw, raw).sigmoid()
