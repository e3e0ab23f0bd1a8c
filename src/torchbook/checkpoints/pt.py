"""The file that `torch.save` writes: a pickle that describes tensors as views of storages."""

import functools
import json
import os
import struct
import zipfile
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO

import torch

from ..memory import torch_private
from . import common
from .common import DTYPES, IN_PYTHON, STORAGE_DTYPES, Budget, State, Unusable, damaged, is_sizes
from .entries import choose_state, metadata_of
from .storages import Archive, Stream
from .tree import Tree
from .unpickle import Call, Name, Reference, unwrapped

_METADATA = "metadata.json"
# What a damaged file raises; OSError is a seek to a negative offset.
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, ValueError)


def write(state: State, path: Path) -> None:
    """A plain dict, since `torch::pickle_load` reads no other. `_metadata` gets its own record."""
    with open(path, "wb") as file:
        try:
            torch.save(dict(state), file)
        except RuntimeError as error:
            # After a failed write, torch fails again while closing the archive, and reports that.
            raise error.__context__ or error from None
    if metadata := getattr(state, "_metadata", None):
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr(zipfile.ZipInfo(f"archive/{_METADATA}"), json.dumps(metadata))


def read(file: BinaryIO, key: str, zipped: bool) -> State:
    """Only the storages of the chosen entry are read: an optimizer beside it costs nothing."""
    budget = Budget(os.fstat(file.fileno()).st_size)
    try:
        with ThreadPoolExecutor(1) as checker:
            source = Archive(file, budget, checker) if zipped else Stream(file, budget)
            tree, storage = Tree(budget, source.text), functools.cache(source.storage)
            chosen, entry = choose_state(tree, source.value, key)
            state = {name: _tensor(name, call, storage) for name, call in chosen.items()}
            source.verify()
            metadata = metadata_of(entry) or json.loads(source.text(_METADATA) or "{}")
            return common.with_metadata(state, _plain(tree, metadata, depth=4))
    except (*_DAMAGE, RuntimeError, OverflowError) as error:
        detail = str(error).replace("File is not a zip file", "the end of its zip is missing")
        raise damaged(".pt file", detail.partition("\n")[0] or "a record ends early") from None


def _tensor(name: str, value: Any, storage: Callable[[str], torch.UntypedStorage]) -> torch.Tensor:
    if not isinstance(value, Call):
        raise ValueError(f"{name!r} is no tensor")
    call = unwrapped(value)
    version = call.function.removeprefix("torch._utils._rebuild_tensor")
    if version not in ("", "_v2", "_v3"):
        raise Unusable(f"{name!r} is not a dense tensor with values ({call.function}). {IN_PYTHON}")
    match call.arguments:
        case (
            Reference(("storage", Name(kind), str(key), _, _, *view)),
            offset,
            shape,
            strides,
            *rest,
        ) if is_sizes(shape) and is_sizes(strides) and is_sizes([offset]):
            dtype = _dtype(name, rest[2:3] if version == "_v3" else [Name(kind)])
        case _:
            raise ValueError(f"{name!r} has no valid storage, offset, shape and strides")
    match view:
        case [(_, start, _)] if is_sizes([start]):  # before PyTorch 0.4, a storage could be a view
            offset += start
    if len(shape) != len(strides):
        raise ValueError(f"{name!r} has {len(shape)} sizes and {len(strides)} strides")
    last = offset + sum((size - 1) * step for size, step in zip(shape, strides, strict=True))
    needed = 0 if 0 in shape else (last + 1) * dtype.itemsize
    if needed > (held := storage(key).nbytes()):
        raise ValueError(f"{name!r} needs {needed} bytes, and its storage has {held}")
    tensor = torch.empty(0, dtype=dtype, device="cpu")
    tensor.set_(storage(key), offset if needed else 0, shape, strides)
    # torch conjugates and negates some views lazily, and saves only a note to do so.
    if len(rest) == (4 if version == "_v3" else 3) and isinstance(rest[-1], dict):
        tensor = tensor.conj() if rest[-1].get("conj") else tensor
        tensor = torch_private.negated_view(tensor) if rest[-1].get("neg") else tensor
    return tensor


def _dtype(name: str, declared: list[Any]) -> torch.dtype:
    match declared:
        case [Name(dotted)]:
            bare = dotted.removeprefix("torch.")
            if dtype := STORAGE_DTYPES.get(dotted) or DTYPES.get(bare):
                return dtype
            raise Unusable(f"{name!r} has the unsupported dtype {bare}. {IN_PYTHON}")
    raise ValueError(f"{name!r} has no dtype")


def _plain(tree: Tree, value: Any, depth: int) -> Any:
    """Nested dicts of numbers and strings, with None for anything else."""
    if isinstance(value, dict) and depth:
        return {name: _plain(tree, item, depth - 1) for name, item in tree.children(value).items()}
    return value if isinstance(value, int | float | str) else None
