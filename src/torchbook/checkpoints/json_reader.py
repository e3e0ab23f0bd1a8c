"""Read `{"name": [shape, values]}`, with or without a dtype as the third item."""

import itertools
import math
import os
import reprlib
from typing import Any, BinaryIO

import torch

from .common import DTYPES, MAX_NESTING, State, Unusable, check_unicode, is_sizes, too_deep
from .json_stream import JsonStream
from .json_values import Values

SMALL_BLOCK = 4096  # nested lists of up to this many values are parsed in one go
_LAYOUT = 'The layout is {"name": [shape, values]}, as in {"bias": [[2], [0.5, 1.5]]}.'
_DTYPES = {name: dtype for name, dtype in DTYPES.items() if not dtype.is_complex}


def read(file: BinaryIO) -> State:
    size = os.fstat(file.fileno()).st_size
    stream = JsonStream(file)
    if stream.peek() == "[":
        raise Unusable(f"it is JSON, but a list where an object was expected. {_LAYOUT}")
    stream.expect("{")
    state: State = {}
    while not stream.take("}"):
        if state and not stream.take(","):
            raise stream.unexpected("',' or '}'")
        if stream.peek() == "}":
            raise stream.unexpected("a name, as JSON forbids a trailing comma")
        if stream.peek() != '"':
            raise stream.unexpected("a name in double quotes")
        name = stream.value()
        check_unicode(name)
        if name in state:
            raise Unusable(f"the name {name!r} appears twice. Remove or rename one.")
        stream.expect(":")
        state[name] = _entry(stream, name, size)
    if stream.peek():
        raise stream.unexpected("nothing after the closing brace")
    return state


def _entry(stream: JsonStream, name: str, file_size: int) -> torch.Tensor:
    shape = stream.value() if stream.take("[") and stream.peek() == "[" else None
    if shape is None or not stream.take(","):
        if not stream.peek():
            raise stream.unexpected(f"the rest of {name!r}")
        raise Unusable(f"it is JSON, but the entry {name!r} is not [shape, values]. {_LAYOUT}")
    if not is_sizes(shape):
        raise Unusable(
            f"expected the shape of {name!r} to be a list of integers, none negative, found "
            f"{reprlib.repr(shape)}. {_LAYOUT}"
        )
    if len(shape) > MAX_NESTING:
        raise too_deep(repr(name))
    if math.prod(shape) > file_size or math.prod(filter(None, shape)) >= 2**63:
        raise Unusable(
            f"the shape {shape} of {name!r} needs more values than a file of {file_size} bytes "
            "can hold. The file is truncated, or the shape is wrong."
        )
    values = Values(name)
    _read_block(stream, shape, 0, values)
    dtype = _dtype(name, stream.value()) if stream.take(",") else None
    stream.expect("]")
    return values.tensor(dtype).reshape(shape)


def _dtype(name: str, written: Any) -> torch.dtype:
    if not isinstance(written, str) or written.removeprefix("torch.") not in _DTYPES:
        found = repr(written[:40]) if isinstance(written, str) else "something else"
        raise Unusable(
            f"expected the dtype of {name!r} to be one of {', '.join(_DTYPES)}; found {found}."
        )
    return _DTYPES[written.removeprefix("torch.")]


def _read_block(stream: JsonStream, shape: list[int], axis: int, values: Values) -> None:
    """Read the nested lists for `shape[axis:]`."""
    if math.prod(itertools.takewhile(bool, shape[axis:])) <= SMALL_BLOCK:
        items = [stream.value()]
        for size in shape[axis:]:
            for item in items:
                if type(item) is not list or len(item) != size:
                    raise _mismatch(values.name, shape, size, item)
            items = list(itertools.chain.from_iterable(items))
        values.extend(items)
        return
    if not stream.take("["):
        raise _mismatch(values.name, shape, shape[axis], stream.value())
    count = 0
    while not stream.take("]"):
        if count and not stream.take(","):
            raise stream.unexpected("',' or ']'")
        if axis + 1 < len(shape):
            _read_block(stream, shape, axis + 1, values)
            count += 1
        else:
            scalars = stream.scalars()
            values.extend(scalars)
            count += len(scalars)
    if count != shape[axis]:
        raise _mismatch(values.name, shape, shape[axis], range(count))


def _mismatch(name: str, shape: list[int], size: int, found: Any) -> Unusable:
    what = f"a list of {len(found)}" if isinstance(found, list | range) else "a single value"
    return Unusable(
        f"the values of {name!r} do not match its shape {shape}: expected a list of {size}, "
        f"found {what}. Write them with tolist()."
    )
