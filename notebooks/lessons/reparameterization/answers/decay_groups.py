# %% wrong: two-groups
def decay_groups(model, decay):
    return [
        {"params": parameter, "weight_decay": 0 if name[:4] == "log_" else decay}
        for module in model.modules()
        for name, parameter in module.named_parameters(recurse=False)
    ]


# %% wrong: wrong-group
def decay_groups(model, decay):
    return [
        {"params": parameter, "weight_decay": 0 if name.startswith("log_") else decay}
        for name, parameter in model.named_parameters()
    ]


# %% wrong: wrong-group
def decay_groups(model, decay):
    return [
        {"params": parameter, "weight_decay": 0 if "log_" in name else decay}
        for name, parameter in model.named_parameters()
    ]


# %% wrong: no-group
def decay_groups(model, decay):
    others = [p for name, p in model.named_parameters() if "log_" not in name]
    return [{"params": others, "weight_decay": decay}]


# %% wrong: no-decay-given
def decay_groups(model, decay):
    logs, others = [], []
    for name, parameter in model.named_parameters():
        (logs if name.split(".")[-1].startswith("log_") else others).append(parameter)
    return [{"params": others, "weight_decay": decay}, {"params": logs}]


# %% wrong: wrong-group
def decay_groups(model, decay):
    return [
        {"params": parameter, "weight_decay": 0 if name.split(".")[-1][:3] == "log" else decay}
        for name, parameter in model.named_parameters()
    ]


# %% wrong: two-groups
def decay_groups(model, decay):
    logs = [p for name, p in model.named_parameters() if name.split(".")[-1][:4] == "log_"]
    everything = list(model.parameters())
    return [{"params": everything, "weight_decay": decay}, {"params": logs, "weight_decay": 0}]


# %% wrong: copies
def decay_groups(model, decay):
    return [
        {"params": tensor, "weight_decay": 0 if name.split(".")[-1][:4] == "log_" else decay}
        for name, tensor in model.state_dict().items()
    ]


# %% right
# - return [{"params": others, "weight_decay": decay}, {"params": logs, "weight_decay": 0.0}]
# + yield from [dict(params=iter(logs), weight_decay=0), dict(params=others, weight_decay=decay)]

# %% wrong: other-decay
# - "weight_decay": decay
# + "weight_decay": 0.1

# %% wrong: wrong-group
# - name.split(".")[-1]
# + name.split(".", 1)[-1]


# %% wrong: not-parameters
# - .append(parameter)
# + .append(name)

# %% wrong: frozen-skipped
# - model.named_parameters():
# + [item for item in model.named_parameters() if item[1].requires_grad]:

# %% wrong: requires-grad
# - model.named_parameters()
# + model.requires_grad_().named_parameters()

# %% wrong: tie-repeated
# - model.named_parameters()
# + model.named_parameters(remove_duplicate=False)
