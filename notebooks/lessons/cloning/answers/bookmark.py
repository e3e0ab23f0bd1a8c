# %% wrong: rate-not-restored
def bookmark(model, optimizer):
    weights = {key: value.clone() for key, value in model.state_dict().items()}
    moments = {p: copy.deepcopy(state) for p, state in optimizer.state.items()}

    def rewind():
        for key, value in model.state_dict().items():
            value.copy_(weights[key])
        for parameter, state in moments.items():
            optimizer.state[parameter] = copy.deepcopy(state)

    return rewind


# %% wrong: new-object
def bookmark(model, optimizer):
    weights = copy.deepcopy(model.state_dict())
    return lambda: model.load_state_dict(weights, assign=True)


# %% wrong: not-restored
def bookmark(model, optimizer):
    weights = model.state_dict()
    return lambda: model.load_state_dict(weights)


# %% wrong: not-restored
def bookmark(model, optimizer):
    weights = copy.deepcopy(dict(model.named_parameters()))
    return lambda: model.load_state_dict(weights, strict=False)


# %% wrong: moments-not-restored
def bookmark(model, optimizer):
    weights, moments = copy.deepcopy(model.state_dict()), optimizer.state_dict()
    return lambda: (model.load_state_dict(weights), optimizer.load_state_dict(moments))


# %% wrong: moments-adopted
def bookmark(model, optimizer):
    weights, moments = copy.deepcopy((model.state_dict(), optimizer.state_dict()))
    return lambda: (model.load_state_dict(weights), optimizer.load_state_dict(moments))


# %% right
# - optimizer.load_state_dict(copy.deepcopy(moments))
# + optimizer.state.clear(); optimizer.load_state_dict(copy.deepcopy(moments))

# %% wrong: state-lost
# - optimizer.load_state_dict(copy.deepcopy(moments))
# + optimizer.state.clear()

# %% wrong: no-return
# - return rewind
# + return rewind()

# %% wrong: moments-adopted
# - copy.deepcopy(moments))
# + dict(moments))

# %% wrong: rate-not-restored
# - optimizer.load_state_dict(copy.deepcopy(moments))
# + optimizer.load_state_dict(optimizer.state_dict() | {"state": copy.deepcopy(moments["state"])})

# %% wrong: state-lost
# - optimizer.state_dict()
# + optimizer.state
# - optimizer.load_state_dict(copy.deepcopy(moments))
# + optimizer.state = copy.deepcopy(moments)

# %% wrong: state-kept
# - optimizer.load_state_dict(copy.deepcopy(moments))
# + optimizer.load_state_dict(copy.deepcopy(moments) | {"state": optimizer.state_dict()["state"] | copy.deepcopy(moments["state"])})


# %% right
def bookmark(model, optimizer):
    import pickle

    weights = {key: value.clone() for key, value in model.state_dict().items()}
    moments = pickle.dumps(optimizer.state_dict())

    def rewind():
        for key, value in model.state_dict().items():
            value.copy_(weights[key])
        optimizer.load_state_dict(pickle.loads(moments))

    return rewind


# %% wrong: options-not-restored
# - optimizer.load_state_dict(copy.deepcopy(moments))
# + optimizer.load_state_dict(optimizer.state_dict() | {"state": copy.deepcopy(moments["state"])}); optimizer.param_groups[0]["lr"] = moments["param_groups"][0]["lr"]

# %% wrong: mode-changed
# - model.load_state_dict(weights)
# + model.eval().load_state_dict(weights)
