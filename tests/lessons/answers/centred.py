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


# %% wrong: mean of them all
def centred(array):
    data = torch.as_tensor(array, dtype=torch.float32)
    return data - data.mean(0)
