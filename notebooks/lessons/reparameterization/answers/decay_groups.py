# %% right
def decay_groups(model, decay):
    return [
        {"params": parameter, "weight_decay": 0 if name[:4] == "log_" else decay}
        for module in model.modules()
        for name, parameter in module.named_parameters(recurse=False)
    ]


# %% wrong: `head.log_std` has the wrong
def decay_groups(model, decay):
    return [
        {"params": parameter, "weight_decay": 0 if name.startswith("log_") else decay}
        for name, parameter in model.named_parameters()
    ]


# %% wrong: `head.analog_gain` has the wrong
def decay_groups(model, decay):
    return [
        {"params": parameter, "weight_decay": 0 if "log_" in name else decay}
        for name, parameter in model.named_parameters()
    ]


# %% wrong: in no group
def decay_groups(model, decay):
    others = [p for name, p in model.named_parameters() if "log_" not in name]
    return [{"params": others, "weight_decay": decay}]


# %% wrong: AdamW's default
def decay_groups(model, decay):
    logs, others = [], []
    for name, parameter in model.named_parameters():
        (logs if name.split(".")[-1].startswith("log_") else others).append(parameter)
    return [{"params": others, "weight_decay": decay}, {"params": logs}]


# %% wrong: `head.logits`
def decay_groups(model, decay):
    return [
        {"params": parameter, "weight_decay": 0 if name.split(".")[-1][:3] == "log" else decay}
        for name, parameter in model.named_parameters()
    ]


# %% wrong: two groups
def decay_groups(model, decay):
    logs = [p for name, p in model.named_parameters() if name.split(".")[-1][:4] == "log_"]
    everything = list(model.parameters())
    return [{"params": everything, "weight_decay": decay}, {"params": logs, "weight_decay": 0}]


# %% wrong: not the model's own objects
def decay_groups(model, decay):
    return [
        {"params": tensor, "weight_decay": 0 if name.split(".")[-1][:4] == "log_" else decay}
        for name, tensor in model.state_dict().items()
    ]


# %% right
# - return [{"params": others, "weight_decay": decay}, {"params": logs, "weight_decay": 0.0}]
# + yield from [dict(params=iter(logs), weight_decay=0), dict(params=others, weight_decay=decay)]

# %% wrong: neither 0 nor the argument
# - "weight_decay": decay
# + "weight_decay": 0.1

# %% wrong: `a.0.log_scale` has the wrong decay
# - name.split(".")[-1]
# + name.split(".", 1)[-1]


# %% wrong: the parameters themselves
# - .append(parameter)
# + .append(name)
