"""Whether `optimizer.step()` would do what it should with the gradients. No step is taken."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn, optim
from torch.nn.parameter import is_lazy

from ...cloning.keys import unwrapped
from ...support.wording import quoted
from ..report import Finding
from .trial import Trial

# Their steps are about as large as the learning rate, whatever the size of the gradient.
_NORMALIZED = (optim.Adam, optim.AdamW, optim.Adamax, optim.NAdam, optim.RAdam, optim.RMSprop)
_PER_ELEMENT = ("exp_avg", "exp_avg_sq", "momentum_buffer", "square_avg", "sum")
_WIDEN = "keep it in float32, with `torch.autocast` for speed, or raise the learning rate."
_RELOAD = (
    "`load_state_dict` pairs state with parameters by position. Give the optimizer its parameters "
    "in the order and the groups that it had when it was saved, then load it again."
)


def check_steps(
    optimizers: list[optim.Optimizer], parameters: dict[str, nn.Parameter], trial: Trial
) -> Iterator[Finding]:
    names: dict[Tensor, str] = {p: name for name, p in parameters.items() if p.requires_grad}
    for optimizer in optimizers:
        listed = Counter(p for group in optimizer.param_groups for p in group["params"])
        own = {p: names[p] for p in listed if p in names}
        for parameter, name in own.items():
            if (times := listed[parameter]) > 1:
                message = f"the optimizer lists it {times} times, and steps it {times} times."
                fix = "list each once, tied ones too: `list(dict.fromkeys(parameters))`."
                yield Finding("duplicate_parameter", name, message, fix)
        own = {p: name for p, name in own.items() if not is_lazy(p) and not p.is_nested}
        for name, message in _misplaced(optimizer, own).items():
            yield Finding("misplaced_state", name, message, _RELOAD)
        yield from _rounded_away(optimizer, own, trial)


def _misplaced(optimizer: Any, names: dict[Tensor, str]) -> dict[str, str]:
    """State that belongs to another parameter, told by its saved name or by its shape."""
    states = {p: state for p in names if (state := getattr(optimizer, "state", {}).get(p))}
    found = {}
    saved = {
        parameter: unwrapped(name)
        for group in optimizer.param_groups
        for name, parameter in zip(group.get("param_names", ()), group["params"], strict=False)
    }
    # The saved names may all have a prefix, or lack one. Then they say nothing.
    is_named = {saved.get(p) for p in names} == set(map(unwrapped, names.values()))
    is_stock = type(optimizer).__module__.startswith("torch.optim")
    shapes = {parameter.shape for parameter in names}
    for parameter, state in states.items():
        name = names[parameter]
        if is_named and saved[parameter] != unwrapped(name):
            found[name] = f"the optimizer's state for it was saved for `{saved[parameter]}`."
        for shape in (state[k].shape for k in _PER_ELEMENT if isinstance(state.get(k), Tensor)):
            # Another library's optimizer may keep its state in a shape of its own.
            if shape != parameter.shape and (is_stock or shape in shapes):
                sizes = f"{list(shape)}, and not {list(parameter.shape)}"
                found.setdefault(name, f"the optimizer's state for it has shape {sizes}.")
    return found


def _rounded_away(optimizer: Any, names: dict[Tensor, str], trial: Trial) -> Iterator[Finding]:
    """Only for torch's own optimizers: another may carry the lost part over to its next step."""
    is_sgd = type(optimizer) is optim.SGD and trial.loss is not None
    slow = []
    for group in optimizer.param_groups if is_sgd or type(optimizer) in _NORMALIZED else ():
        rate = max(float(group.get(key, 0)) for key in ("lr", "initial_lr", "max_lr"))  # warm-up
        for parameter in dict.fromkeys(p for p in group["params"] if p in names and rate):
            gradient = trial.gradients.get(names[parameter])
            if gradient is None or gradient.layout != torch.strided or gradient.is_complex():
                continue
            if is_sgd and parameter.itemsize > 2:
                continue  # its step is as small as the gradient, which may rightly be near zero
            step = rate * gradient.float() / max(1 - group["momentum"], 0.01) if is_sgd else rate
            lost = _is_lost(parameter.detach(), step)[gradient != 0]
            if not is_sgd and lost.numel() and lost.all():
                message = f"it never moves: {parameter.dtype} rounds a step of {rate:g} away."
                yield Finding("step_lost", names[parameter], message, _WIDEN)
            elif 2 * lost.sum() > lost.numel():
                slow.append(names[parameter])
    if slow:
        trial.notes.append(f"the step is lost in rounding for most elements of {quoted(slow)}.")


def _is_lost(values: Tensor, step: Tensor | float) -> Tensor:
    wide = values.float() if values.itemsize <= 2 else values
    up, down = (wide + step).to(values.dtype), (wide - step).to(values.dtype)
    return (up == values) & (down == values)
