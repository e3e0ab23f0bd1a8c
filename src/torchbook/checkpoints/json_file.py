"""JSON: `{"name": [shape, values]}`, with or without a dtype as the third item."""

import itertools
import json
import math
import os
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import numpy as np
import torch

from . import common
from .common import DTYPES, MAX_NESTING, State, Unusable, damaged, dtype_name, is_sizes, too_deep

MAX_BYTES = 2_000_000_000
_BLOCK_VALUES = 1 << 16
_LAYOUT = 'The layout is {"name": [shape, values]}, as in {"bias": [[2], [0.5, 1.5]]}.'
_DTYPES = {name: dtype for name, dtype in DTYPES.items() if not dtype.is_complex}
_VERSIONS = "__metadata__"
_NON_FINITE = ("NaN", "Infinity", "-Infinity")


def parse(file: BinaryIO) -> dict[str, Any]:
    _check_size(os.fstat(file.fileno()).st_size)
    try:
        document = json.load(file, parse_constant=str, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise too_deep("the JSON") from None
    except ValueError as error:
        raise damaged("JSON", error) from None
    if not isinstance(document, dict):
        raise Unusable(f"it is JSON, but a list where an object was expected. {_LAYOUT}")
    return document


def tensors_in(document: dict[str, Any]) -> State:
    versions = document.pop(_VERSIONS) if isinstance(document.get(_VERSIONS), dict) else None
    state = {name: _tensor(name, entry) for name, entry in document.items()}
    return common.with_metadata(state, versions)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Unusable("the JSON is larger than 2 GB, which is the limit. Use safetensors or .pt.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = {}
    for name, value in pairs:
        common.check_unicode(name)
        if name in members:
            raise common.repeated_name(name)
        members[name] = value
    return members


def _tensor(name: str, entry: Any) -> torch.Tensor:
    is_entry = type(entry) is list and len(entry) in (2, 3) and is_sizes(entry[0])
    if not is_entry or math.prod(filter(None, entry[0][:MAX_NESTING])) >= 2**63:
        raise Unusable(f"it is JSON, but the entry {name!r} is not [shape, values]. {_LAYOUT}")
    shape, values = entry[0], [entry[1]]
    if len(shape) > MAX_NESTING:
        raise too_deep(repr(name))
    for size in shape:
        if any(type(item) is not list or len(item) != size for item in values):
            raise Unusable(
                f"the values of {name!r} do not match its shape {shape}. Write them with tolist()."
            )
        values = list(itertools.chain.from_iterable(values))
    kinds = set(map(type, values))
    natural = "bool" if kinds == {bool} else "int64" if kinds == {int} else "float32"
    written = entry[2] if len(entry) == 3 else natural
    if not (dtype := _DTYPES.get(str(written).removeprefix("torch."))):
        raise Unusable(f"expected the dtype of {name!r} to be one of {', '.join(_DTYPES)}.")
    allowed = {bool} if dtype == torch.bool else {int, float}
    for value in [] if kinds <= allowed else values:
        if type(value) not in allowed and not (dtype.is_floating_point and value in _NON_FINITE):
            raise _misfit(name, value, dtype)
    convert = _floats if dtype.is_floating_point else _integers
    return convert(name, values, dtype).reshape(shape)


def _floats(name: str, values: list[Any], dtype: torch.dtype) -> torch.Tensor:
    try:
        exact = torch.from_numpy(np.array(values, np.float64))  # NumPy reads the three names too
        if any(type(values[index]) is not str for index in np.flatnonzero(exact.isinf())):
            raise OverflowError
    except OverflowError:
        raise Unusable(f"{name!r} holds a number that is too large for any dtype.") from None
    result, info = exact.to(dtype, copy=True), torch.finfo(dtype)
    lost = exact.isfinite() & (exact.abs() > info.max * (1 + info.eps))
    lost |= (exact.isinf() != result.double().isinf()) | (exact.isnan() != result.double().isnan())
    if lost.any():
        raise _misfit(name, values[int(lost.nonzero()[0])], dtype)
    return result


def _integers(name: str, values: list[Any], dtype: torch.dtype) -> torch.Tensor:
    if dtype != torch.bool:
        least, most = torch.iinfo(dtype).min, torch.iinfo(dtype).max
        for value in values:
            # 3.0 is an integer; beyond 2**53, a float may have lost digits.
            whole = type(value) is float and value.is_integer() and abs(value) < 2**53
            if not (type(value) is int or whole) or not least <= value <= most:
                raise _misfit(name, value, dtype)
    return torch.from_numpy(np.array(values, dtype_name(dtype))).clone()


def _misfit(name: str, value: Any, dtype: torch.dtype) -> Unusable:
    return Unusable(
        f"{name!r} holds {json.dumps(value)[:40]}, which does not fit {dtype_name(dtype)}. Correct "
        "it, or give a dtype that holds it as the entry's third item."
    )


def write(state: State, path: Path) -> None:
    """One tensor a line, and a block of values at a time."""
    for name, tensor in state.items():
        if tensor.is_complex():
            raise Unusable(f"{name!r} is complex, which JSON cannot hold. Use .pt.")
        if tensor.dim() > MAX_NESTING:
            raise too_deep(repr(name))
    versions = getattr(state, "_metadata", {})
    # BatchNorm's version only says that it has this counter, so most files need no such entry.
    has_versions = any(
        entry != {"version": 2 if f"{layer}.num_batches_tracked".lstrip(".") in state else 1}
        for layer, entry in versions.items()
    )
    if has_versions and _VERSIONS in state:
        raise common.repeated_name(_VERSIONS)
    with open(path, "w", encoding="utf-8", newline="\n") as file:
        file.write("{")
        for index, (name, tensor) in enumerate(state.items()):
            file.write(",\n" if index else "\n")
            file.write(f"{json.dumps(name, ensure_ascii=False)}: [{list(tensor.shape)}, ")
            _write_values(tensor, file)
            file.write(f', "{dtype_name(tensor.dtype)}"]')
            _check_size(file.tell() + 3)
        if has_versions:
            file.write(f'{"," if state else ""}\n"{_VERSIONS}": {json.dumps(versions)}')
        file.write("\n}\n")


def _write_values(tensor: torch.Tensor, file: TextIO) -> None:
    if tensor.numel() <= _BLOCK_VALUES:
        file.write(_text(tensor))
        return
    rows = _BLOCK_VALUES // tensor[0].numel()
    for start in range(0, len(tensor), max(rows, 1)):
        file.write(", " if start else "[")
        if rows:
            file.write(_text(tensor[start : start + rows])[1:-1])
        else:
            _write_values(tensor[start], file)
    file.write("]")


def _text(tensor: torch.Tensor) -> str:
    """`json.dumps` writes NaN and Infinity bare, which is not JSON, so they are put in quotes."""
    text = json.dumps(tensor.tolist())
    return text.replace("NaN", '"NaN"').replace("Infinity", '"Infinity"').replace('-"', '"-')
