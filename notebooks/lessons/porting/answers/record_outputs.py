# %% right
def record_outputs(model, x):
    twin = copy.deepcopy(model)
    outputs = {name: [] for name, _ in twin.named_children()}
    for name, layer in twin.named_children():
        layer.register_forward_hook(lambda _, i, o, kept=outputs[name]: kept.append(o.clone()))
    twin(x)
    return outputs


# %% wrong: overwritten
# - output.detach().clone()
# + output.detach()
# %% wrong: call-count
# - outputs.setdefault(name, []).append(output.detach().clone())
# + outputs[name] = [output.clone()]
# %% wrong: hook-left
# - handle.remove()
# + pass
# %% wrong: hook-left-on-error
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


# %% wrong: one-list
# - , name=name
# +
# %% wrong: too-deep
# - named_children
# + named_modules
# %% wrong: input-kept
# - output.detach()
# + inputs[0].detach()
# %% wrong: hook-removed
# - for handle in handles:
# + for layer in model.children():
# - handle.remove()
# + layer._forward_hooks.clear()
# %% wrong: hook-left
# - for handle in handles:
# + for handle in handles[-1:]:
# %% wrong: error-hidden
# - model(x)
# + with __import__("contextlib").suppress(RuntimeError): model(x)
# %% wrong: shared-result
# - (model, x):
# + (model, x, outputs={}):
# - outputs, handles = {}, []
# + handles = []

# %% wrong: too-deep
# - model.named_children()
# + list(model.named_modules())[1:]

# %% wrong: mode-changed
# - model(x)
# + model.eval()(x)

# %% wrong: ran-in-other-mode
# - outputs, handles = {}, []
# + outputs, handles, model = {}, [], copy.deepcopy(model).eval()

# %% wrong: ran-in-other-mode
# - model(x)
# + modes = {m: m.training for m in model.modules()}; model.eval()(x); [setattr(m, 'training', t) for m, t in modes.items()]

# %% wrong: grad-changed
# - model(x)
# + model.zero_grad(), model(x)


# %% wrong: forward-not-run
def record_outputs(model, x):
    outputs = {}
    for name, layer in model.named_children():
        x = layer(x)
        outputs.setdefault(name, []).append(x.detach().clone())
    return outputs


# %% wrong: output-unpacked
# - .append(output
# + .extend(output

# %% wrong: ran-again
# -         model(x)
# +         model(x), model(x)

# %% wrong: one-kept
# - outputs.setdefault(name, []).append(output.detach().clone())
# + outputs.setdefault(name, [output.detach().clone()])

# %% wrong: requires-grad
# -         model(x)
# +         model.requires_grad_(False)(x), model.requires_grad_(True)

# %% right
# -         model(x)
# +         model.forward(x)

# %% right
import copy


def record_outputs(model, x):
    model = copy.deepcopy(model)
    outputs = {n: [] for n, _ in model.named_children()}
    for n, layer in model.named_children():
        layer.register_forward_hook(lambda m, i, o, n=n: outputs[n].append(o.detach().clone()))
    model(x)
    return outputs
