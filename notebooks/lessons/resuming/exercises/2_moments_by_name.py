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

from torchbook.lab.kit import Trial, Wrong, expect, memory, numbers, of_type, require, unchanged

_ERRORS = {
    "is ambiguous": (
        "[compares-values] A tensor was used as a condition. `==`, and `in` or `index` on a list, "
        "compare values. `is`, and `in` on a dict, compare objects."
    )
}
# The optimizer's groups, the parameters that it stepped, and what happened after that.
_CASES = [
    (["abc"], "abc", "nothing"),
    (["c", "ab"], "abc", "nothing"),
    (["b", "c"], "b", "nothing"),
    (["cba"], "abc", "zero_grad()"),
    (["abc"], "ac", "backward()"),
    (["ba"], "ab", "requires_grad_(False)"),
]
_AFTERWARDS = {
    "nothing": lambda model: None,
    "zero_grad()": nn.Module.zero_grad,
    "backward()": lambda model: sum(model.parameters()).sum().backward(),
    "requires_grad_(False)": lambda model: model.requires_grad_(False),
}


def wrong_names(found: set[str], trained: str, groups: list[str], afterwards: str) -> str:
    extra, missing = sorted(map(str, found - set(trained))), sorted(set(trained) - found)
    if extra and not missing:
        return (
            f"[never-stepped] You have every parameter with moments, but also `{extra[0]}`, which "
            "was never stepped. Leave it out: only `optimizer.state` tells, and a gradient does "
            "not."
        )
    if extra:
        return (
            f"[other-names] `{extra[0]}` is not the name of a parameter with moments. Use the "
            "model's names."
        )
    if afterwards != "nothing":
        return (
            f"[asks-the-parameter] `{missing[0]}` is missing. It keeps its moments after "
            f"`{afterwards}`, so ask `optimizer.state`, and not the parameter's `grad` or "
            "`requires_grad`."
        )
    if not found:
        return (
            "[none-found] No parameter was found. The keys of `optimizer.state` are the model's "
            "own parameter objects: not names or positions, and not the copies that are the keys "
            "of its `deepcopy`."
        )
    if found == set(groups[0]):
        return "[first-group] You have only the first of the optimizer's parameter groups."
    return f"[name-missing] The other names are right, but `{missing[0]}` has moments too."


def check(answer: Trial) -> None:
    answer.explain(_ERRORS)
    for groups, trained, afterwards in _CASES:
        model = nn.ParameterDict({name: torch.zeros(2) for name in "abc"})
        optimizer = torch.optim.Adam([{"params": [model[name] for name in g]} for g in groups])
        for name, gradient in zip(trained, numbers(3, 2), strict=False):
            model[name].grad = gradient
        optimizer.step()
        _AFTERWARDS[afterwards](model)
        live = {name: optimizer.state[model[name]] for name in trained}
        before = copy.deepcopy(live)
        note = (
            f"the model has a, b and c; the optimizer has the groups {[list(g) for g in groups]}, "
            f"and stepped {list(trained)}; then came {afterwards}"
        )
        model_kept = unchanged(model=model)
        result = of_type(answer(model, optimizer, note=note), Mapping, "a dict")
        model_kept()
        if set(result) != set(trained):
            mistake = wrong_names(set(result), trained, groups, afterwards)
            raise Wrong(mistake, list(trained), list(result))
        mistake = (
            "[entry-gained] The optimizer has gained an entry, because you looked up a parameter "
            "with none."
        )
        require(len(optimizer.state) <= len(live), mistake, len(live), len(optimizer.state))
        for name, saved in before.items():
            kept = optimizer.state.get(model[name], {})
            entry = of_type(result[name], Mapping, "a dict", f"The entry `{name}`")
            mistake = f"[entry-keys] The names are right, but the entry `{name}` has other keys."
            require(entry.keys() == saved.keys(), mistake, list(saved), list(entry))
            mistake = (
                f"[state-taken] The optimizer has lost the state of `{name}`. Copy it, and leave "
                "it there."
            )
            require(kept.keys() == saved.keys(), mistake, list(saved), list(kept))
            mistake = (
                f"[own-dict] Your entry `{name}` is the optimizer's own dict, so the next step "
                "will change it. Make a new dict, with copies of the tensors."
            )
            require(entry is not kept, mistake, "a new dict", "the optimizer's dict")
            if isinstance(entry["step"], int | float):  # a plain number is a snapshot too
                entry = {**entry, "step": torch.tensor(float(entry["step"]))}
            for key, tensor in saved.items():
                others = {
                    f"[paired-by-place] `{name}` has the `{key}` of `{other}`. The optimizer's "
                    "order need not be the model's, so match by parameter.": before[other][key]
                    for other in trained
                }
                mistake = (
                    f"[other-values] The names and the keys are right, but `{name}` has another "
                    f"`{key}`."
                )
                expect(entry[key], tensor, mistake, others, of=f"The `{key}` of `{name}`")
                expect(
                    kept[key],
                    tensor,
                    f"[caller-changed] The optimizer's own `{key}` of `{name}` was changed.",
                )
                mistake = (
                    f"The values are right, but your `{key}` of `{name}` is the optimizer's own, "
                    "so the next step will change it."
                )
                memory(False, mistake, yours=entry[key], in_optimizer=kept[key])
