"""One file for each exercise. What several of their checks share is here."""

from collections.abc import Callable, Mapping
from typing import Any

import torch

from ....practice import require

Answer = Callable[..., Any]


shared_REFUSALS = RuntimeError, TypeError, ValueError


def shared_same_tensor(result: Any, expected: torch.Tensor, subject: str, mistake: str) -> None:
    require(result is not None, "Your function returned `None`. Is a `return` missing?")
    require(
        isinstance(result, torch.Tensor),
        f"Expected {subject} to be a tensor, but got a {type(result).__name__}.",
    )
    require(
        result.dtype == expected.dtype,
        f"Expected the dtype of {subject} to be {expected.dtype}, but it is {result.dtype}.",
    )
    require(
        result.shape == expected.shape,
        f"Expected the shape of {subject} to be {tuple(expected.shape)}, but it is "
        f"{tuple(result.shape)}.",
    )
    require(result.equal(expected), mistake)


def shared_same_keys(result: Any, expected: Mapping[str, torch.Tensor]) -> None:
    require(result is not None, "Your function returned `None`. Is a `return` missing?")
    require(
        isinstance(result, Mapping),
        f"Expected a dict of tensors, but got a {type(result).__name__}.",
    )
    require(
        result.keys() == expected.keys(),
        f"Expected the keys {list(expected)}, but got {list(result)}.",
    )


def shared_row_order(tensor: torch.Tensor) -> bytes:
    return bytes(tensor.detach().clone(memory_format=torch.contiguous_format).untyped_storage())
