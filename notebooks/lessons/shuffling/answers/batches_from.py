# %% right
def batches_from(sampler, batch_size, epochs, done):
    batches = []
    for epoch in range(epochs):
        sampler.set_epoch(epoch)
        order = list(sampler)
        batches += [order[i : i + batch_size] for i in range(0, len(order), batch_size)]
    return batches[done:]


# %% wrong: skips-every-epoch
def batches_from(sampler, batch_size, epochs, done):
    per_epoch = len(range(0, len(sampler), batch_size))
    first_epoch, skip = divmod(done, per_epoch)
    for epoch in range(first_epoch, epochs):
        sampler.set_epoch(epoch)
        order = list(sampler)
        for start in range(skip * batch_size, len(order), batch_size):
            yield order[start : start + batch_size]


# %% wrong: short-batch-uncounted
def batches_from(sampler, batch_size, epochs, done):
    per_epoch = len(sampler) // batch_size
    first_epoch, skip = divmod(done, per_epoch)
    for epoch in range(first_epoch, epochs):
        sampler.set_epoch(epoch)
        order = list(sampler)
        for start in range(skip * batch_size, len(order), batch_size):
            yield order[start : start + batch_size]
        skip = 0


# %% wrong: epochs-restart
def batches_from(sampler, batch_size, epochs, done):
    per_epoch = len(range(0, len(sampler), batch_size))
    first_epoch, skip = divmod(done, per_epoch)
    for epoch in range(first_epoch, epochs):
        sampler.set_epoch(epoch - first_epoch)
        order = list(sampler)
        for start in range(skip * batch_size, len(order), batch_size):
            yield order[start : start + batch_size]
        skip = 0


# %% right
# - yield order[start : start + batch_size]
# + yield torch.tensor(order[start : start + batch_size])

# %% wrong: items-skipped
# - skip * batch_size, len
# + skip, len

# %% wrong: first-order
# - sampler.set_epoch(epoch)
# + pass

# %% wrong: short-batch-missing
# - skip * batch_size, len(order)
# + skip * batch_size, len(order) - batch_size + 1


# %% wrong: other-batch
# - divmod(done,
# + divmod(done + 1,
# %% wrong: other-batch
# - sampler.set_epoch(epoch)
# + epoch and sampler.set_epoch(epoch)
