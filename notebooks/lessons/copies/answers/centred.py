# %% right
def centred(array):
    data = torch.tensor(array, dtype=torch.float32)
    data -= data.mean()
    return data


# %% wrong: caller-changed
def centred(array):
    data = torch.from_numpy(array).float().contiguous()
    data -= data.mean()
    return data


# %% wrong: dtype
def centred(array):
    return torch.tensor(array - array.mean())


# %% wrong: column-means
def centred(array):
    data = torch.as_tensor(array, dtype=torch.float32)
    return data - data.mean(0)


# %% right
# - data - data.mean()
# + torch.from_numpy(array - array.mean()).float()

# %% wrong: caller-changed
# - return data - data.mean()
# + array -= array.mean(); return torch.tensor(array).float()

# %% wrong: not-centred
# - return data - data.mean()
# + data.sub(data.mean()); return data

# %% wrong: type
# - data - data.mean()
# + array - array.mean()

# %% wrong: integer-mean
# - torch.as_tensor(array, dtype=torch.float32)
# + torch.tensor(array)
# - data - data.mean()
# + (data - data.mean()).float()
