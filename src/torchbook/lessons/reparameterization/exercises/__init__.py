"""One file for each exercise. What several of their checks share is here."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ....practice import require
from ....practice.expecting import tensor_of

Answer = Callable[..., Any]


def shared_module(made: Any) -> nn.Module:
    require(isinstance(made, nn.Module), f"Expected a module, but got a {type(made).__name__}.")
    return made


def shared_raw(module: Any) -> nn.Parameter:
    found = list(shared_module(module).parameters())
    require(len(found) == 1, f"Expected one parameter, the raw value, but found {len(found)}.")
    return found[0]


def shared_returns(module: nn.Module, expected: Tensor, within: float = 1e-3) -> bool:
    value = tensor_of(module(), expected.shape, "`forward`")
    return bool(((value.double() - expected.double()).abs() <= within).all())


def shared_given(call: Answer, data: Tensor, *more: Any) -> Any:
    """What `call` returns for a copy of `data`, which it must not change."""
    copy = data.clone()
    result = call(copy, *more)
    require(copy.equal(data), "The caller's `data` changed. Some line writes into its memory.")
    return result


def shared_has_gradient(value: Tensor, raw: Tensor) -> bool:
    """Whether every element of `raw` is finite, and gets a gradient that is finite and not 0."""
    if not value.requires_grad or not raw.requires_grad:
        return False
    (gradient,) = torch.autograd.grad(value.sum(), raw, allow_unused=True)
    return gradient is not None and bool(
        (raw.isfinite() & gradient.isfinite() & (gradient != 0)).all()
    )
