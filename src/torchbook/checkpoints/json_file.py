"""JSON: `{"name": [shape, values]}`, with or without a dtype as the third item."""

import itertools
import json
import math
import os
import reprlib
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import numpy as np
import torch

from .common import (
    DTYPES,
    MAX_NESTING,
    State,
    Unusable,
    check_unicode,
    damaged,
    dtype_name,
    is_sizes,
    repeated_name,
    too_deep,
)

MAX_BYTES = 2_000_000_000
_BLOCK_VALUES = 1 << 16
_LAYOUT = 'The layout is {"name": [shape, values]}, as in {"bias": [[2], [0.5, 1.5]]}.'
_DTYPES = {name: dtype for name, dtype in DTYPES.items() if not dtype.is_complex}
_NON_FINITE = ("NaN", "Infinity", "-Infinity")


def parse(file: BinaryIO) -> dict[str, Any]:
    _check_size(os.fstat(file.fileno()).st_size)
    try:
        document = json.load(file, parse_constant=str, object_pairs_hook=_without_repeats)
    except UnicodeDecodeError as error:
        problem = f"the JSON is not valid {error.encoding.upper()}"
        raise Unusable(f"{problem}. Save it again as UTF-8.") from None
    except RecursionError:
        raise too_deep("the JSON") from None
    except ValueError as error:
        raise damaged("JSON", error) from None
    if not isinstance(document, dict):
        raise Unusable(f"it is JSON, but a list where an object was expected. {_LAYOUT}")
    return document


def tensors_in(document: dict[str, Any]) -> State:
    return {name: _tensor(name, entry) for name, entry in document.items()}


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Unusable("the JSON is larger than 2 GB, which is the limit. Use safetensors or .pt.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = {}
    for name, value in pairs:
        check_unicode(name)
        if name in members:
            raise repeated_name(name)
        members[name] = value
    return members


def _tensor(name: str, entry: Any) -> torch.Tensor:
    if type(entry) is not list or len(entry) not in (2, 3) or type(entry[0]) is not list:
        raise Unusable(f"it is JSON, but the entry {name!r} is not [shape, values]. {_LAYOUT}")
    shape, values = entry[0], [entry[1]]
    if not is_sizes(shape) or math.prod(filter(None, shape[:MAX_NESTING])) >= 2**63:
        raise Unusable(
            f"expected the shape of {name!r} to be a list of integers, none negative or huge, "
            f"found {reprlib.repr(shape)}. {_LAYOUT}"
        )
    if len(shape) > MAX_NESTING:
        raise too_deep(repr(name))
    for size in shape:
        for item in values:
            if type(item) is not list or len(item) != size:
                found = f"a list of {len(item)}" if type(item) is list else "a single value"
                raise _mismatch(name, shape, f"a list of {size}", found)
        values = list(itertools.chain.from_iterable(values))
    kinds = set(map(type, values))
    if not kinds <= {bool, int, float}:
        for value in values:
            _check_number(name, shape, value)
    if bool in kinds and len(kinds) > 1:
        raise Unusable(f"{name!r} mixes true or false with numbers. Use one or the other.")
    natural = "bool" if kinds == {bool} else "int64" if kinds == {int} else "float32"
    dtype = _dtype(name, entry[2] if len(entry) == 3 else natural)
    if kinds and (dtype == torch.bool) != (bool in kinds):
        wanted = "true or false" if dtype == torch.bool else "numbers"
        raise Unusable(f"{name!r} is {dtype_name(dtype)}, so its values must be {wanted}.")
    convert = _floats if dtype.is_floating_point else _integers
    return convert(name, values, dtype).reshape(shape)


def _check_number(name: str, shape: list[int], value: Any) -> None:
    if isinstance(value, list):
        raise _mismatch(name, shape, "a number", "a list")
    if not isinstance(value, int | float) and value not in _NON_FINITE:
        found = "null" if value is None else "an object" if type(value) is dict else repr(value)
        raise Unusable(
            f'{name!r} holds {found[:40]}: expected a number, true, false, "NaN", "Infinity" or '
            '"-Infinity".'
        )


def _dtype(name: str, written: Any) -> torch.dtype:
    if not isinstance(written, str) or written.removeprefix("torch.") not in _DTYPES:
        found = repr(written[:40]) if isinstance(written, str) else "something else"
        raise Unusable(
            f"expected the dtype of {name!r} to be one of {', '.join(_DTYPES)}; found {found}."
        )
    return _DTYPES[written.removeprefix("torch.")]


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


def _mismatch(name: str, shape: list[int], expected: str, found: str) -> Unusable:
    return Unusable(
        f"the values of {name!r} do not match its shape {shape}: expected {expected}, found "
        f"{found}. Write them with tolist()."
    )


def _misfit(name: str, value: Any, dtype: torch.dtype) -> Unusable:
    return Unusable(
        f"{name!r} holds {value}, which does not fit {dtype_name(dtype)}. Give a dtype that holds "
        "it as the entry's third item."
    )


def write(state: State, path: Path) -> None:
    """One tensor a line, and a block of values at a time."""
    for name, tensor in state.items():
        if tensor.is_complex():
            raise Unusable(f"{name!r} is complex, which JSON cannot hold. Use .pt.")
        if tensor.dim() > MAX_NESTING:
            raise too_deep(repr(name))
    with open(path, "w", encoding="utf-8", newline="\n") as file:
        file.write("{")
        for index, (name, tensor) in enumerate(state.items()):
            file.write(",\n" if index else "\n")
            file.write(f"{json.dumps(name, ensure_ascii=False)}: [{list(tensor.shape)}, ")
            _write_values(tensor, file)
            file.write(f', "{dtype_name(tensor.dtype)}"]')
            _check_size(file.tell() + 3)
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
