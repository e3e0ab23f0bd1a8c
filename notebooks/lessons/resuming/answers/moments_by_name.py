# %% right
def moments_by_name(model, optimizer):
    names = {id(parameter): name for name, parameter in model.named_parameters()}
    return {
        names[id(parameter)]: {key: tensor.clone() for key, tensor in entry.items()}
        for parameter, entry in optimizer.state.items()
    }


# %% wrong: the optimizer's own
# - copy.deepcopy(optimizer.state[parameter])
# + dict(optimizer.state[parameter])
# %% wrong: has gained an entry
# - if parameter in optimizer.state
# + if optimizer.state[parameter]
# %% wrong: `a` has the `exp_avg` of `c`
def moments_by_name(model, optimizer):
    entries = copy.deepcopy(optimizer.state_dict()["state"])
    return {name: entries[place] for place, (name, _) in enumerate(model.named_parameters())}


# %% wrong: Leave it out
# - parameter in optimizer.state
# + parameter.requires_grad
# %% wrong: not names or positions
# - if parameter in
# + if name in
# %% wrong: compare values
# - parameter in optimizer.state
# + parameter in optimizer.param_groups[0]["params"]
# %% wrong: the keys of its `deepcopy`
# - if parameter in optimizer.state
# + if parameter in copy.deepcopy(optimizer.state)
# %% wrong: keeps its moments after `zero_grad()`
# - parameter in optimizer.state
# + parameter.grad is not None
# %% wrong: keeps its moments after `requires_grad_(False)`
# - parameter in optimizer.state
# + parameter.requires_grad and parameter in optimizer.state
# %% wrong: has lost the state
# - copy.deepcopy(optimizer.state[parameter])
# + optimizer.state.pop(parameter)
