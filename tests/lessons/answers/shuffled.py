# %% right
def shuffled(data):
    rows = list(data)
    random.shuffle(rows)
    return torch.stack(rows)


# %% wrong: some appear twice
def shuffled(data):
    return data[torch.randint(len(data), (len(data),))]


# %% wrong: Move whole rows
def shuffled(data):
    return data.flatten()[torch.randperm(data.numel())].view(data.shape)


# %% wrong: caller's tensor changed
def shuffled(data):
    data[:] = data[torch.randperm(len(data))]
    return data


# %% wrong: same order
def shuffled(data):
    return data.flip(0)


# %% wrong: old neighbours
def shuffled(data):
    return data.roll(random.randrange(1, len(data)), 0)
