"""One file for each exercise. What several of their checks share is here."""

import itertools
import math
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

from torch.utils.data import DistributedSampler

from ....practice import require

Answer = Callable[..., Any]


shared_ENDLESS = 1000  # more items than any check asks for


def shared_sampler(size: int, replicas: int, rank: int, epoch: int = 0, **options: Any) -> Any:
    sampler: Any = DistributedSampler(range(size), replicas, rank, **options)  # type: ignore[arg-type]
    sampler.set_epoch(epoch)
    return sampler


def shared_entries(result: Any, what: str) -> list[Any]:
    require(result is not None, f"Expected {what}, but got `None`. Is a `return` missing?")
    result = result.tolist() if hasattr(result, "tolist") else result
    require(isinstance(result, Iterable), f"Expected {what}, but got a {type(result).__name__}.")
    return list(itertools.islice(result, shared_ENDLESS))


def shared_indices(result: Any) -> list[int]:
    entries = shared_entries(result, "a list of indices")
    for entry in entries:
        require(
            hasattr(entry, "__index__"),
            f"Expected a list of indices, but it holds a {type(entry).__name__}.",
        )
    return [int(entry) for entry in entries]


def shared_number(result: Any) -> float:
    require(result is not None, "Expected a number, but got `None`. Is a `return` missing?")
    single = isinstance(result, Real) or math.prod(getattr(result, "shape", [0])) == 1
    require(single, f"Expected one number, but got a {type(result).__name__}.")
    return float(result.item() if hasattr(result, "item") else result)
