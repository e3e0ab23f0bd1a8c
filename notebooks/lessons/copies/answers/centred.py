# %% right
def centred(array):
    data = torch.tensor(array, dtype=torch.float32)
    data -= data.mean()
    return data


# %% wrong: float32 array was changed
def centred(array):
    data = torch.from_numpy(array).float().contiguous()
    data -= data.mean()
    return data


# %% wrong: should be float32
def centred(array):
    return torch.tensor(array - array.mean())


# %% wrong: each column's mean
def centred(array):
    data = torch.as_tensor(array, dtype=torch.float32)
    return data - data.mean(0)


# %% right
# - data - data.mean()
# + torch.from_numpy(array - array.mean()).float()

# %% wrong: float64 array was changed
# - return data - data.mean()
# + array -= array.mean(); return torch.tensor(array).float()

# %% wrong: Nothing was subtracted
# - return data - data.mean()
# + data.sub(data.mean()); return data

# %% wrong: of type `ndarray`
# - data - data.mean()
# + array - array.mean()
