"""One file for each exercise. What several of their checks share is here."""

from typing import Any

from torch import Tensor, nn

from torchbook.lab.kit import Trial, expect, of_type, require


def made(answer: Trial, data: Tensor, *more: Any) -> tuple[Any, nn.Parameter]:
    """The learner's module for a copy of `data`, which it must not change, and its parameter."""
    given = data.clone()
    module = of_type(answer(given, *more), nn.Module, "a module")
    expect(
        given,
        data,
        "[caller-changed] The caller's `data` changed. Some line writes into its memory.",
    )
    found = dict(module.named_parameters())
    mistake = "[parameter-count] The module should have one parameter: the raw value."
    require(len(found) == 1, mistake, "one parameter", list(found))
    return module, next(iter(found.values()))


def require_follows(answer: Trial, module: nn.Module, raw: Tensor, step: float) -> Tensor:
    """Move the raw value as an optimizer would, and return the module's new value."""
    before = module().detach().clone()
    answer.then(f"# add {step} to the raw value, in place, as an optimizer would")
    raw.detach().add_(step)
    value = module()
    mistake = (
        "[stale-value] The module still returns the old value. Does something keep an earlier "
        "result?"
    )
    require(not value.equal(before), mistake, "a new value", value)
    return value
