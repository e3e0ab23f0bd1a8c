# %% hints
# - `model.named_parameters()` gives each parameter with its dotted name. Sort them into two lists
#   by `name.split('.')[-1]`.
# - Return one dict for each list, and give both a `weight_decay`. A group that leaves it out gets
#   the optimizer's default.
# %% explanation
# Every parameter is in exactly one group, so all of them train, and only those for which 0 is a
# sensible place to shrink to are pulled there.

# %% starter
def decay_groups(model, decay):
    return [{"params": list(model.parameters()), "weight_decay": decay}]


# %% solution
def decay_groups(model, decay):
    logs, others = [], []
    for name, parameter in model.named_parameters():
        (logs if name.split(".")[-1].startswith("log_") else others).append(parameter)
    return [{"params": others, "weight_decay": decay}, {"params": logs, "weight_decay": 0.0}]


# %% check
import torch
from torch import nn

from ....practice import require
from ....practice.expecting import explaining
from . import Answer


def check(answer: Answer) -> None:
    for decay in (0.1, 0.03):
        head = nn.Linear(2, 2)
        head.log_std = nn.Parameter(torch.randn(2))
        head.analog_gain = nn.Parameter(torch.randn(2))
        head.logits = nn.Parameter(torch.randn(2))
        model = nn.ModuleDict({"head": head, "log_reader": nn.Linear(2, 1)})
        model.log_temperature = nn.Parameter(torch.randn(1))
        groups = answer(model, decay)
        require(
            isinstance(groups, list | tuple) and groups and all(type(g) is dict for g in groups),
            'Expected a list of dicts, each with `"params"` and `"weight_decay"`.',
        )
        require(
            all("weight_decay" in group for group in groups),
            'A group has no `"weight_decay"`, so it would get AdamW\'s default, which is 0.01.',
        )
        mistakes = {"more than one": "A parameter is in two groups. Each belongs in exactly one."}
        with explaining(mistakes, ValueError):
            held = torch.optim.AdamW(groups).param_groups
        decays = {parameter: g["weight_decay"] for g in held for parameter in g["params"]}
        require(
            decays.keys() <= set(model.parameters()),
            "A group holds tensors that are not the model's own objects, such as those of a state "
            "dict. They would get no gradient. Use `model.named_parameters()`.",
        )
        for name, parameter in model.named_parameters():
            require(parameter in decays, f"`{name}` is in no group, so it would not train at all.")
            found = decays[parameter]
            if name in ("log_temperature", "head.log_std"):
                require(
                    found == 0,
                    f"`{name}` has a decay of {found}, but the last part of its name starts with "
                    "`log_`, so it should have none.",
                )
            else:
                require(
                    found == decay,
                    f"`{name}` is an ordinary parameter, and should have a decay of {decay}, but "
                    f"has {found}. Ask only whether the part after the last dot starts with "
                    "`log_`.",
                )
