# %% right
def shuffled(data):
    rows = list(data)
    random.shuffle(rows)
    return torch.stack(rows)


# %% wrong: rows-lost
def shuffled(data):
    return data[torch.randint(len(data), (len(data),))]


# %% wrong: rows-broken
def shuffled(data):
    return data.flatten()[torch.randperm(data.numel())].view(data.shape)


# %% wrong: caller-changed
def shuffled(data):
    data[:] = data[torch.randperm(len(data))]
    return data


# %% wrong: one-order
def shuffled(data):
    return data.flip(0)


# %% wrong: some-orders
def shuffled(data):
    return data.roll(random.randrange(1, len(data)), 0)


# %% right
# - torch.randperm(len(data))
# + torch.rand(len(data)).argsort()

# %% right
# - torch.randperm(len(data))
# + random.SystemRandom().sample(range(len(data)), len(data))

# %% wrong: some-orders
# - data[torch.randperm(len(data))]
# + torch.cat([data[:1], data[1:][torch.randperm(len(data) - 1)]])

# %% wrong: unshuffled
# - data[torch.randperm(len(data))]
# + data.clone()

# %% wrong: one-order
# - len(data))
# + len(data), generator=torch.Generator().manual_seed(1))
# %% wrong: rows-lost
# - torch.randperm(len(data))
# + torch.randint(len(data), (len(data),))

# %% wrong: none-index
# - torch.randperm(len(data))
# + random.shuffle(list(range(len(data))))

# %% wrong: row-count
# - len(data)
# + data.numel()

# %% wrong: dtype
# - data[torch.randperm(len(data))]
# + torch.tensor(random.sample(data.tolist(), len(data)))

# %% wrong: one-order
# - len(data))
# + len(data), generator=torch.Generator())
