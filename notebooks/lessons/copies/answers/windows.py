# %% right
def windows(signal, width):
    return signal.unfold(0, width, 1)


# %% wrong: other-memory
def windows(signal, width):
    return torch.stack([signal[i : i + width] for i in range(len(signal) - width + 1)])


# %% wrong: strides
def windows(signal, width):
    return signal.as_strided((len(signal) - width + 1, width), (1, 1))


# %% wrong: offset
def windows(signal, width):
    return signal.as_strided((len(signal) - width + 1, width), signal.stride() * 2, 0)


# %% wrong: shape
def windows(signal, width):
    return signal.as_strided((len(signal) - width, width), signal.stride() * 2)


# %% right
# - (step, step))
# + (step, step), signal.storage_offset())

# %% wrong: strides
# - (step, step))
# + (2 * step, step))

# %% wrong: other-memory
# - signal.as_strided(
# + signal.contiguous().as_strided(
# - step = signal.stride(0)
# + step = 1

# %% wrong: past-the-end
# - (step, step))
# + (40, step))

# %% wrong: no-overlap
# - (len(signal) - width + 1, width), (step, step)
# + (len(signal) // width, width), (step * width, step)
