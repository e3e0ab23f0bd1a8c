"""What the three formats share: limits, dtype names and the wording of errors."""

import os
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..support.wording import listed

State = dict[str, torch.Tensor]

MAX_NESTING = 64
IN_PYTHON = (
    "If you trust the file, Python reads it with torch.load(path, 'cpu', weights_only=False)."
)


class Unusable(Exception):
    """Why a file cannot be read or a state written. The public functions add the path."""


class Budget:
    """Bounds the work on a pickle, which a few bytes can make as large as they like."""

    def __init__(self, file_bytes: int) -> None:
        self.left = self.limit = min(100_000 + 4 * file_bytes, 20_000_000)

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise Unusable(
                f"its pickle takes more than {self.limit} steps to read, which is the limit for a "
                f"file of its size. {IN_PYTHON}"
            )


def with_metadata(state: State, metadata: Any) -> State:
    """`state`, carrying the layers' versions where `load_state_dict` looks for them."""
    if not isinstance(metadata, dict) or not metadata:
        return state
    ordered: Any = OrderedDict(state)
    ordered._metadata = OrderedDict(p for p in metadata.items() if isinstance(p[1], dict))
    return ordered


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


def repeated_name(name: str) -> Unusable:
    return Unusable(f"the name {name!r} appears twice. Remove or rename one.")


def needless_key(key: str) -> Unusable:
    return Unusable(f"there is no entry {key!r}: it is one state dict. Leave key out.")


def listing(items: Sequence[Any], most: int = 10, form: Callable[[Any], str] = repr) -> str:
    return listed(items, most, form, last=", ")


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
STORAGE_DTYPES = {
    "torch.DoubleStorage": torch.float64,
    "torch.FloatStorage": torch.float32,
    "torch.HalfStorage": torch.float16,
    "torch.BFloat16Storage": torch.bfloat16,
    "torch.LongStorage": torch.int64,
    "torch.IntStorage": torch.int32,
    "torch.QInt32Storage": torch.int32,
    "torch.ShortStorage": torch.int16,
    "torch.CharStorage": torch.int8,
    "torch.ByteStorage": torch.uint8,
    "torch.BoolStorage": torch.bool,
    "torch.ComplexFloatStorage": torch.complex64,
    "torch.ComplexDoubleStorage": torch.complex128,
    "torch.storage.UntypedStorage": torch.uint8,
}


def is_sizes(value: object) -> bool:
    """Whether `value` could be a shape or a list of strides."""
    return isinstance(value, list | tuple) and all(type(n) is int and 0 <= n < 2**63 for n in value)


def check_unicode(name: str) -> None:
    """Refuse a name with a lone surrogate, which UTF-8 cannot carry."""
    if any("\ud800" <= character <= "\udfff" for character in name):
        raise Unusable(f"the name {name!r} is not valid Unicode. Rename it.")
