"""Tensors between Python and the host: a line with the dtype and shape, then the raw bytes."""

from pathlib import Path
from typing import Any

import numpy as np
import torch


def as_input(name: str, value: Any) -> torch.Tensor:
    """A dense CPU tensor for a tensor, an array, a number or a list of numbers."""
    try:
        tensor = torch.as_tensor(value.copy() if isinstance(value, np.ndarray) else value)
    except (TypeError, ValueError, RuntimeError):
        raise TypeError(
            f"input {name!r}: expected a tensor, an array or numbers, found {type(value).__name__}"
        ) from None
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_quantized or tensor.is_meta:
        raise TypeError(f"input {name!r}: only a dense tensor with values can pass to C++")
    return tensor.detach().cpu()


def write(tensor: torch.Tensor, path: Path) -> None:
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype)
    flat.view(tensor.shape).copy_(tensor)
    with path.open("wb") as file:
        words = [str(tensor.dtype).removeprefix("torch."), *map(str, tensor.shape)]
        file.write(" ".join(words).encode() + b"\n")
        file.write(flat.view(torch.uint8).numpy().data)


def read(path: Path) -> torch.Tensor:
    with path.open("rb") as file:
        dtype, *shape = file.readline().decode().split()
        tensor = torch.empty([int(size) for size in shape], dtype=getattr(torch, dtype))
        if tensor.numel():
            file.readinto(tensor.view(-1).view(torch.uint8).numpy().data)
    return tensor
