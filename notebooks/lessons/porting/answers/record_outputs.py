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
# %% wrong: your hook is still on `model.relu` and `model.shift`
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
# %% wrong: was on `model.shift` before your call is gone
# - for handle in handles:
# + for layer in model.children():
# - handle.remove()
# + layer._forward_hooks.clear()
# %% wrong: your hook is still on `model.shift`.
# - for handle in handles:
# + for handle in handles[-1:]:
# %% wrong: error of `forward` was hidden
# - model(x)
# + with __import__("contextlib").suppress(RuntimeError): model(x)
# %% wrong: the second shares its result
# - (model, x):
# + (model, x, outputs={}):
# - outputs, handles = {}, []
# + handles = []
