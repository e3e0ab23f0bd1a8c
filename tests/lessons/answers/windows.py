# %% right
def windows(signal, width):
    return signal.unfold(0, width, 1)


# %% wrong: a copy in new memory
def windows(signal, width):
    return torch.stack([signal[i : i + width] for i in range(len(signal) - width + 1)])


# %% wrong: lie 3 apart
def windows(signal, width):
    return signal.as_strided((len(signal) - width + 1, width), (1, 1))


# %% wrong: Keep the offset
def windows(signal, width):
    return signal.as_strided((len(signal) - width + 1, width), signal.stride() * 2, 0)


# %% wrong: Expected a result of shape (4, 3)
def windows(signal, width):
    return signal.as_strided((len(signal) - width, width), signal.stride() * 2)
