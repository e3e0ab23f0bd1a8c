# %% right
def best_state(model, train_one_epoch, epochs):
    runs = []
    for _ in range(epochs):
        loss = train_one_epoch()
        runs.append((loss, {key: value.clone() for key, value in model.state_dict().items()}))
    return min(runs, key=lambda run: run[0])[1]


# %% wrong: shared-memory
def best_state(model, train_one_epoch, epochs):
    runs = [(train_one_epoch(), model.state_dict().copy()) for _ in range(epochs)]
    return min(runs, key=lambda run: run[0])[1]


# %% wrong: other-epoch
def best_state(model, train_one_epoch, epochs):
    runs = [(train_one_epoch(), model.state_dict()) for _ in range(epochs)]
    return copy.deepcopy(min(runs, key=lambda run: run[0])[1])


# %% wrong: dtype
def best_state(model, train_one_epoch, epochs):
    runs = [
        (train_one_epoch(), {key: value * 1.0 for key, value in model.state_dict().items()})
        for _ in range(epochs)
    ]
    return min(runs, key=lambda run: run[0])[1]


# %% wrong: buffer-missing
def best_state(model, train_one_epoch, epochs):
    runs = [
        (train_one_epoch(), copy.deepcopy(dict(model.named_parameters()))) for _ in range(epochs)
    ]
    return min(runs, key=lambda run: run[0])[1]


# %% right
# - loss < lowest
# + best is None or loss <= lowest

# %% wrong: other-epoch
# - loss < lowest
# + abs(loss) < abs(lowest)

# %% wrong: call-count
# - range(epochs)
# + range(1, epochs)


# %% wrong: no-return
# - loss < lowest
# + loss > lowest
# %% wrong: buffer-missing
# - model.state_dict()
# + dict(model.named_parameters())

# %% wrong: too-early
# - lowest, best = float("inf"), None
# + lowest, first = float("inf"), copy.deepcopy(model.state_dict())
# - loss, copy.deepcopy(model.state_dict())
# + loss, first

# %% wrong: tie-missing
# - model.state_dict()
# + dict([*model.named_parameters(), *model.named_buffers()])

# %% wrong: frozen-skipped
# - model.state_dict()
# + {k: t for k, t in model.state_dict(keep_vars=True).items() if t.requires_grad or type(t) is torch.Tensor}

# %% wrong: last-epoch
# - lowest, best = loss, copy
# + best = copy


# %% wrong: last-loss
def best_state(model, train_one_epoch, epochs):
    lowest, best = float("inf"), None
    for _ in range(epochs):
        loss = train_one_epoch()
        if loss < lowest:
            best = copy.deepcopy(model.state_dict())
        lowest = loss
    return best


# %% wrong: mode-changed
# - model.state_dict()
# + model.eval().state_dict()
