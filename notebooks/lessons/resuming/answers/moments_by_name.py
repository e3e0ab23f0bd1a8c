# %% right
def moments_by_name(model, optimizer):
    names = {id(parameter): name for name, parameter in model.named_parameters()}
    return {
        names[id(parameter)]: {key: tensor.clone() for key, tensor in entry.items()}
        for parameter, entry in optimizer.state.items()
    }


# %% wrong: shared-memory
# - copy.deepcopy(optimizer.state[parameter])
# + dict(optimizer.state[parameter])
# %% wrong: entry-gained
# - if parameter in optimizer.state
# + if optimizer.state[parameter]
# %% wrong: paired-by-place
def moments_by_name(model, optimizer):
    entries = copy.deepcopy(optimizer.state_dict()["state"])
    return {name: entries[place] for place, (name, _) in enumerate(model.named_parameters())}


# %% wrong: never-stepped
# - parameter in optimizer.state
# + parameter.requires_grad
# %% wrong: none-found
# - if parameter in
# + if name in
# %% wrong: compares-values
# - parameter in optimizer.state
# + parameter in optimizer.param_groups[0]["params"]
# %% wrong: none-found
# - if parameter in optimizer.state
# + if parameter in copy.deepcopy(optimizer.state)
# %% wrong: asks-the-parameter
# - parameter in optimizer.state
# + parameter.grad is not None
# %% wrong: asks-the-parameter
# - parameter in optimizer.state
# + parameter.requires_grad and parameter in optimizer.state
# %% wrong: state-taken
# - copy.deepcopy(optimizer.state[parameter])
# + optimizer.state.pop(parameter)


# %% wrong: grad-changed
def moments_by_name(model, optimizer):
    optimizer.zero_grad()
    pairs = [(name, optimizer.state.get(p)) for name, p in model.named_parameters()]
    return {name: copy.deepcopy(entry) for name, entry in pairs if entry}


# %% wrong: own-dict
def moments_by_name(model, optimizer):
    out = {}
    for n, p in model.named_parameters():
        if p in optimizer.state:
            e = out[n] = optimizer.state[p]
            for k in e:
                e[k] = e[k].clone()
    return out


# %% right
# - copy.deepcopy(optimizer.state[parameter])
# + {k: int(v) if k == "step" else v.clone() for k, v in optimizer.state[parameter].items()}
