# %% right
def bookmark(model, optimizer):
    weights = {key: value.clone() for key, value in model.state_dict().items()}
    moments = {p: copy.deepcopy(state) for p, state in optimizer.state.items()}

    def rewind():
        for key, value in model.state_dict().items():
            value.copy_(weights[key])
        for parameter, state in moments.items():
            optimizer.state[parameter] = copy.deepcopy(state)

    return rewind


# %% wrong: no longer holds
def bookmark(model, optimizer):
    weights = copy.deepcopy(model.state_dict())
    return lambda: model.load_state_dict(weights, assign=True)


# %% wrong: `0.weight` is not as it was
def bookmark(model, optimizer):
    weights = model.state_dict()
    return lambda: model.load_state_dict(weights)


# %% wrong: `1.running_mean` is not as it was
def bookmark(model, optimizer):
    weights = copy.deepcopy(dict(model.named_parameters()))
    return lambda: model.load_state_dict(weights, strict=False)


# %% wrong: Adam's state does not
def bookmark(model, optimizer):
    weights, moments = copy.deepcopy(model.state_dict()), optimizer.state_dict()
    return lambda: (model.load_state_dict(weights), optimizer.load_state_dict(moments))


# %% wrong: The first rewind works
def bookmark(model, optimizer):
    weights, moments = copy.deepcopy((model.state_dict(), optimizer.state_dict()))
    return lambda: (model.load_state_dict(weights), optimizer.load_state_dict(moments))


# %% right
# - optimizer.load_state_dict(copy.deepcopy(moments))
# + optimizer.state.clear(); optimizer.load_state_dict(copy.deepcopy(moments))

# %% wrong: Adam's state does not
# - optimizer.load_state_dict(copy.deepcopy(moments))
# + optimizer.state.clear()

# %% wrong: `return` missing
# - return rewind
# + return rewind()

# %% wrong: rewind 2 does not
# - copy.deepcopy(moments))
# + dict(moments))
