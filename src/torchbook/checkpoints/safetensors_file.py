"""Safetensors, through the safetensors package."""

import contextlib
import json
from pathlib import Path

import safetensors
import safetensors.torch
import torch

from .common import DTYPES, State, Unusable, damaged, dtype_name, with_metadata

_VERSIONS = "torch._metadata"  # in the header's metadata, as JSON


def read(path: Path) -> State:
    try:
        with safetensors.safe_open(path, framework="pt") as opened:
            state = {name: _owned(name, opened.get_tensor(name)) for name in opened.offset_keys()}
            notes = opened.metadata() or {}
    except (safetensors.SafetensorError, RuntimeError, TypeError, ValueError) as error:
        raise damaged("safetensors file", str(error).splitlines()[0]) from None
    with contextlib.suppress(KeyError, ValueError, RecursionError):
        return with_metadata(state, json.loads(notes[_VERSIONS]))
    return state


def _owned(name: str, tensor: torch.Tensor) -> torch.Tensor:
    if tensor.dtype not in DTYPES.values():
        raise Unusable(
            f"{name!r} has the unsupported dtype {dtype_name(tensor.dtype)}. Read the file with "
            "Python's safetensors package."
        )
    # The package maps the file, so its tensors would change if the file were overwritten.
    return tensor.clone()


def write(state: State, path: Path) -> None:
    if "__metadata__" in state:
        raise Unusable("safetensors reserves the name '__metadata__'. Rename it, or use .pt.")
    seen: set[int] = set()
    untied = {}
    for name, tensor in state.items():
        if tensor.dtype == torch.complex128:
            raise Unusable(f"{name!r} is complex128, which safetensors cannot hold. Use .pt.")
        # The format has no way to say that two names are one tensor, so each gets the values.
        untied[name] = tensor.clone() if id(tensor) in seen else tensor
        seen.add(id(tensor))
    notes = {"format": "pt"}
    if metadata := getattr(state, "_metadata", None):
        notes[_VERSIONS] = json.dumps(metadata)
    try:
        safetensors.torch.save_file(untied, path, metadata=notes if untied else None)
    except safetensors.SafetensorError as error:
        raise OSError(str(error)) from None
