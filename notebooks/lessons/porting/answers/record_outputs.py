# %% right
def record_outputs(model, x):
    import copy

    twin = copy.deepcopy(model)
    outputs = {name: [] for name, _ in twin.named_children()}
    for name, layer in twin.named_children():
        layer.register_forward_hook(lambda _, i, o, kept=outputs[name]: kept.append(o.clone()))
    twin(x)
    return outputs


# %% wrong: has overwritten
# - output.detach().clone()
# + output.detach()
# %% wrong: one tensor for each of its calls
# - outputs.setdefault(name, []).append(output.detach().clone())
# + outputs[name] = [output.clone()]
# %% wrong: still on the model
# - handle.remove()
# + pass
# %% wrong: When `forward` raises
def record_outputs(model, x):
    outputs = {name: [] for name, _ in model.named_children()}
    handles = [
        layer.register_forward_hook(lambda _, i, o, kept=outputs[name]: kept.append(o.clone()))
        for name, layer in model.named_children()
    ]
    model(x)
    for handle in handles:
        handle.remove()
    return outputs


# %% wrong: outputs of both layers
# - , name=name
# +
# %% wrong: children, and no others
# - named_children
# + named_modules
# %% wrong: the layer's input
# - output.detach()
# + inputs[0].detach()
