# %% right
def best_state(model, train_one_epoch, epochs):
    runs = []
    for _ in range(epochs):
        loss = train_one_epoch()
        runs.append((loss, {key: value.clone() for key, value in model.state_dict().items()}))
    return min(runs, key=lambda run: run[0])[1]


# %% wrong: shares memory
def best_state(model, train_one_epoch, epochs):
    runs = [(train_one_epoch(), model.state_dict().copy()) for _ in range(epochs)]
    return min(runs, key=lambda run: run[0])[1]


# %% wrong: copied at another time
def best_state(model, train_one_epoch, epochs):
    runs = [(train_one_epoch(), model.state_dict()) for _ in range(epochs)]
    return copy.deepcopy(min(runs, key=lambda run: run[0])[1])


# %% wrong: and not torch.int64
def best_state(model, train_one_epoch, epochs):
    runs = [
        (train_one_epoch(), {key: value * 1.0 for key, value in model.state_dict().items()})
        for _ in range(epochs)
    ]
    return min(runs, key=lambda run: run[0])[1]


# %% wrong: has no `1.running_mean`
def best_state(model, train_one_epoch, epochs):
    runs = [
        (train_one_epoch(), copy.deepcopy(dict(model.named_parameters()))) for _ in range(epochs)
    ]
    return min(runs, key=lambda run: run[0])[1]


# %% right
# - loss < lowest
# + best is None or loss <= lowest

# %% wrong: epoch 3, and the loss was lowest in epoch 1
# - lowest, best = loss, copy
# + best = copy

# %% wrong: epoch 0, and the loss was lowest in epoch 1
# - loss < lowest
# + abs(loss) < abs(lowest)

# %% wrong: once for each epoch
# - range(epochs)
# + range(1, epochs)


# %% wrong: no epoch counted as the best
# - loss < lowest
# + loss > lowest
# %% wrong: It is a buffer
# - model.state_dict()
# + dict(model.named_parameters())
