# %% hints
# - Position 0 is the optimizer's first parameter, which need not be the model's first. But
#   `optimizer.state` is keyed by the parameters themselves.
# - Loop over `model.named_parameters()`, keep those that are `in optimizer.state`, and copy each
#   entry with `copy.deepcopy`.
# %% explanation
# A name stays with its parameter when groups are added or reordered, and a position does not.
# `optimizer.state` makes an empty entry for any key that you look up, so ask with `in` first.

# %% given
import copy


# %% starter
def moments_by_name(model, optimizer):
    names = [name for name, _ in model.named_parameters()]
    return {names[place]: entry for place, entry in optimizer.state_dict()["state"].items()}


# %% solution
def moments_by_name(model, optimizer):
    return {
        name: copy.deepcopy(optimizer.state[parameter])
        for name, parameter in model.named_parameters()
        if parameter in optimizer.state
    }


# %% check
from collections.abc import Mapping

import torch
from torch import nn

from torchbook.lab.kit import Trial, expect, memory, numbers, of_type, require

_ERRORS = {
    "is ambiguous": "A tensor was used as a condition. `==`, and `in` or `index` on a list, "
    "compare values. `is`, and `in` on a dict, compare objects."
}


def check(answer: Trial) -> None:
    answer.explain(_ERRORS)
    for order, idle in ((["a", "b", "c"], ""), (["c", "a", "b"], ""), (["b", "c"], "c")):
        model = nn.ParameterDict({name: torch.zeros(2) for name in "abc"})
        optimizer = torch.optim.Adam([{"params": [model[name]]} for name in order])
        trained = sorted(set(order) - {idle})
        for name, gradient in zip(trained, numbers(3, 2), strict=False):
            model[name].grad = gradient
        optimizer.step()
        note = f"the model has a, b and c; the optimizer has groups {order}, and stepped {trained}"
        result = of_type(answer(model, optimizer, note=note), Mapping, "a dict")
        mistake = "The names are not those of the parameters that have moments."
        if idle in result and set(trained) <= set(result):
            mistake += f" `{idle}` has had no gradient, so it has none. Leave it out."
        elif not result:
            mistake += (
                " None was found. The keys of `optimizer.state` are the model's own parameter "
                "objects: not names or positions, and not the copies that are the keys of its "
                "`deepcopy`."
            )
        elif list(result) == order[:1]:
            mistake += " You have only the first of the optimizer's parameter groups."
        require(sorted(result) == trained, mistake, trained, sorted(result))
        mistake = "The optimizer has gained an entry, because you looked up a parameter with none."
        expect(len(optimizer.state), len(trained), mistake)
        for name in trained:
            live = optimizer.state[model[name]]
            entry = of_type(result[name], Mapping, "a dict", f"The entry `{name}`")
            require(
                entry.keys() == live.keys(), f"`{name}` has other keys.", list(live), list(entry)
            )
            for key, tensor in live.items():
                others = {
                    f"`{name}` has the `{key}` of `{other}`. The optimizer's order need not be the "
                    "model's, so match by parameter.": optimizer.state[model[other]][key]
                    for other in trained
                }
                expect(entry[key], tensor, f"`{name}` has another `{key}`.", others)
                mistake = f"Your `{key}` is the optimizer's own, so the next step will change it."
                memory(False, mistake, yours=entry[key], in_optimizer=tensor)
