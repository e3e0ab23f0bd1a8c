"""Write `{"name": [shape, values, dtype]}`, one tensor a line and a block of values at a time."""

import json
from pathlib import Path
from typing import TextIO

import torch

from .common import MAX_NESTING, State, Unusable, dtype_name, too_deep

_BLOCK_VALUES = 1 << 16


def write(state: State, path: Path) -> None:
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
