"""One file for each exercise. What several of their checks share is here."""

import itertools
import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

from torch.utils.data import DistributedSampler

from torchbook.lab.kit import of_type, require

ENDLESS = 1000  # more items than any check asks for


def sampler(size: int, replicas: int, rank: int, epoch: int = 0, **options: Any) -> Any:
    made: Any = DistributedSampler(range(size), replicas, rank, **options)  # type: ignore[arg-type]
    made.set_epoch(epoch)
    return made


def entries(result: Any, what: str, of: str = "The result") -> list[Any]:
    result = result.tolist() if hasattr(result, "tolist") else result
    return list(itertools.islice(of_type(result, Iterable, what, of), ENDLESS))


def indices(result: Any, of: str = "The result") -> list[int]:
    found = entries(result, "a list of indices", of)
    integers = all(hasattr(entry, "__index__") for entry in found)
    require(
        integers, f"[type] {of} holds something that is no integer.", "a list of indices", found
    )
    return [int(entry) for entry in found]


def number(result: Any) -> float:
    if hasattr(result, "shape") and math.prod(result.shape) == 1:
        result = result.item()
    return float(of_type(result, Real, "one number"))
