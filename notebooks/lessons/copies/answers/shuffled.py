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


# %% wrong: some orders never come
def shuffled(data):
    return data.roll(random.randrange(1, len(data)), 0)


# %% right
# - torch.randperm(len(data))
# + torch.rand(len(data)).argsort()

# %% right
# - torch.randperm(len(data))
# + random.SystemRandom().sample(range(len(data)), len(data))

# %% wrong: some orders never come
# - data[torch.randperm(len(data))]
# + torch.cat([data[:1], data[1:][torch.randperm(len(data) - 1)]])

# %% wrong: old order
# - data[torch.randperm(len(data))]
# + data.clone()

# %% wrong: same order
# - len(data))
# + len(data), generator=torch.Generator().manual_seed(1))
# %% wrong: Random indices that can repeat
# - torch.randperm(len(data))
# + torch.randint(len(data), (len(data),))
