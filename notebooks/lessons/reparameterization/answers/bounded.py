# %% right
def bounded(raw, low, high):
    return (low + high) / 2 + (high - low) / 2 * torch.tanh(raw)


# %% right
def bounded(raw, low, high):
    return torch.lerp(torch.full_like(raw, low), torch.full_like(raw, high), raw.sigmoid())


# %% right
def bounded(raw, low, high):
    return low + (high - low) / (1 + (-raw).exp())


# %% wrong: outside
def bounded(raw, low, high):
    return low + (high - low) * raw.tanh()


# %% wrong: narrow
def bounded(raw, low, high):
    return low + raw.sigmoid()


# %% wrong: flat
def bounded(raw, low, high):
    return raw.clamp(low, high).detach() + (raw - raw.detach())


# %% wrong: gradient
def bounded(raw, low, high):
    return low + (high - low) * raw.detach().sigmoid()


# %% wrong: falls
def bounded(raw, low, high):
    return high - (high - low) * raw.sigmoid()


# %% wrong: corner
def bounded(raw, low, high):
    return low + (high - low) * (raw / 12 + 0.5).clamp(0, 1)


# %% right
# - raw.sigmoid()
# + (raw / (1 + raw.abs()) + 1) / 2

# %% right
# - raw.sigmoid()
# + (raw.atan() / torch.pi + 0.5)

# %% wrong: not-a-number
# - raw.sigmoid()
# + raw.exp() / (1 + raw.exp())

# %% wrong: corner
# - raw.sigmoid()
# + torch.where(raw > 0, 3 * raw, raw).sigmoid()

# %% wrong: caller-changed
# - raw.sigmoid()
# + raw.sigmoid_()

# %% wrong: not-elementwise
# - raw.sigmoid()
# + (raw / raw.std()).mul(4).sigmoid()
