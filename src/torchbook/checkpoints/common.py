"""What the three formats share: limits, dtype names and the wording of errors."""

import os
from collections.abc import Sequence

import torch

from ..wording import listed

State = dict[str, torch.Tensor]

MAX_HEADER_BYTES = 100_000_000
MAX_NESTING = 64


class Unusable(Exception):
    """Why a file cannot be read or a state written. The public functions add the path."""


def path_text(path: object, call: str) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise TypeError(f"expected a file's path, found {type(path).__name__}. Call {call}.")
    return os.fsdecode(path)


def damaged(kind: str, detail: object) -> Unusable:
    return Unusable(
        f"the {kind} is truncated or corrupt ({detail}). Download, copy or save it again."
    )


def too_deep(subject: str) -> Unusable:
    return Unusable(f"{subject} is nested more than {MAX_NESTING} levels deep, which is the limit.")


def listing(names: Sequence[str], most: int = 10) -> str:
    return listed(names, most, repr, last=", ")


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


DTYPES = {
    dtype_name(dtype): dtype
    for dtype in (
        *(torch.float64, torch.float32, torch.float16, torch.bfloat16),
        *(torch.float8_e4m3fn, torch.float8_e5m2),
        *(torch.int64, torch.int32, torch.int16, torch.int8),
        *(torch.uint64, torch.uint32, torch.uint16, torch.uint8),
        *(torch.bool, torch.complex64, torch.complex128),
    )
}


def is_sizes(value: object) -> bool:
    """Whether `value` could be a shape or a list of strides."""
    return isinstance(value, list | tuple) and all(type(n) is int and 0 <= n < 2**63 for n in value)


def check_unicode(name: str) -> None:
    """Refuse a name with a lone surrogate, which UTF-8 cannot carry."""
    if any("\ud800" <= character <= "\udfff" for character in name):
        raise Unusable(f"the name {name!r} is not valid Unicode. Rename it.")
