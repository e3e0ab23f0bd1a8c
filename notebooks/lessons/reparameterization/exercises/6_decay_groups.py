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
import warnings
from collections.abc import Iterator

import torch
from torch import nn

from torchbook.lab.kit import Trial, expect, of_type, require, unchanged

_ERRORS = {
    "more than one": "[two-groups] A parameter is in two groups. Each belongs in exactly one.",
    "ordered collections": "[unordered] An optimizer refuses a set, whose order varies. Use a "
    "list.",
    "can only optimize Tensors": '[not-parameters] `"params"` should hold the parameters '
    "themselves.",
}


def check(answer: Trial) -> None:
    answer.explain(_ERRORS)
    for decay in (0.1, 0.03):
        head = nn.Linear(2, 2)
        for name in ("log_std", "analog_gain", "logits"):
            head.register_parameter(name, nn.Parameter(torch.ones(2)))
        inner = nn.ParameterDict({"log_scale": torch.ones(1)})
        model = nn.ModuleDict(
            {"head": head, "log_reader": nn.Linear(2, 1), "a": nn.Sequential(inner)}
        )
        model.log_temperature = nn.Parameter(torch.ones(1))
        if decay != 0.1:
            model["tied"] = nn.Linear(2, 2).requires_grad_(False)
            model["tied"].weight = head.weight
        names = {parameter: name for name, parameter in model.named_parameters()}
        note = f"its parameters: {', '.join(names.values())}"
        note += "; tied.bias is frozen for now, and tied.weight is head.weight" * (decay != 0.1)
        kept = unchanged(model=model)
        groups = answer(model, decay, note=note)
        expected = 'a list of dicts, each with "params" and "weight_decay"'
        groups = list(of_type(groups, list | tuple | Iterator, expected))
        for group in groups or [groups]:
            of_type(group, dict, expected, "A group")
            mistake = (
                '[no-decay-given] A group has no `"weight_decay"`, so it would get AdamW\'s '
                "default, 0.01."
            )
            require("weight_decay" in group, mistake, expected, list(group))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*duplicate parameters")  # the verdict names them
            held = torch.optim.AdamW(groups).param_groups
        pairs = [(parameter, g["weight_decay"]) for g in held for parameter in g["params"]]
        listed = [names.get(parameter, "another tensor") for parameter, _ in pairs]
        mistake = (
            "[copies] A group holds tensors that are not the model's own objects, such as those "
            "of a state dict. They would get no gradient. Use `model.named_parameters()`."
        )
        require("another tensor" not in listed, mistake, list(names.values()), listed)
        for parameter, name in names.items():
            found = [value for other, value in pairs if other is parameter]
            mistake = f"[no-group] `{name}` is in no group, so it would not train."
            if not parameter.requires_grad:
                mistake += " [frozen-skipped] It is frozen now, but may be unfrozen later."
            require(found, mistake, name, listed)
            mistake = f"[listed-twice] `{name}` is listed more than once."
            if "tied" in model and parameter is head.weight:
                mistake += " [tie-repeated] It is tied, so a walk over the modules meets it twice."
            require(len(found) == 1, mistake, "once", listed)
            own = name.split(".")[-1]
            wanted, verb = (0, "starts") if own.startswith("log_") else (decay, "does not start")
            mistake = (
                f"[wrong-group] `{name}` has the wrong decay. Its own name, `{own}`, {verb} with "
                "`log_`."
            )
            if found[0] not in (0, decay):
                mistake = (
                    f"[other-decay] `{name}` has a decay that is neither 0 nor the argument "
                    "`decay`."
                )
            expect(found[0], wanted, mistake)
        kept()
