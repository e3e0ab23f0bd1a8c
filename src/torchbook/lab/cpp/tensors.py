"""Values between Python and the host, in the format that `runtime/tensors.cpp` describes."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

Input = torch.Tensor | dict[str, torch.Tensor] | str


def as_input(name: str, value: Any) -> Input:
    """A dict of dense CPU tensors for a module or a state dict, and one such tensor for a tensor,
    an array, a number or a list of numbers. Text for a string or a path."""
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, torch.nn.Module):
        value = value.state_dict()
    if not isinstance(value, Mapping):
        return _as_tensor(f"input {name!r}", value)
    for key in value:
        if not isinstance(key, str):
            raise TypeError(f"input {name!r}: a state dict's keys are strings, found {key!r}")
    return {key: _as_tensor(f"input {name!r}, entry {key!r}", v) for key, v in value.items()}


def cpp_type(value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return "std::string"
    return "torchbook::State" if isinstance(value, Mapping | torch.nn.Module) else "torch::Tensor"


def _as_tensor(subject: str, value: Any) -> torch.Tensor:
    try:
        # Through NumPy, a Python float keeps its 64 bits.
        tensor = value if isinstance(value, torch.Tensor) else torch.from_numpy(np.array(value))
    except (TypeError, ValueError, RuntimeError):
        raise TypeError(
            f"{subject}: expected a tensor, an array or numbers, found {type(value).__name__}"
        ) from None
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_quantized or tensor.is_meta:
        raise TypeError(f"{subject}: only a dense tensor with values can pass to C++")
    return tensor.detach().cpu()


def write(value: Input, path: Path) -> None:
    if isinstance(value, str):
        path.write_bytes(os.fsencode(value))
        return
    with path.open("wb") as file:
        file.write(b"state\n" if isinstance(value, dict) else b"tensor\n")
        for key, tensor in value.items() if isinstance(value, dict) else [("", value)]:
            flat = torch.empty(tensor.numel(), dtype=tensor.dtype)
            flat.view(tensor.shape).copy_(tensor)
            words = [str(tensor.dtype).removeprefix("torch."), len(key.encode()), *tensor.shape]
            file.write(f"{' '.join(map(str, words))}\n{key}".encode())
            file.write(flat.view(torch.uint8).numpy().data)


def read(path: Path) -> Any:
    """A tensor, a dict of tensors or a number."""
    state = {}
    with path.open("rb") as file:
        kind = file.readline().strip()
        while line := file.readline():
            dtype, length, *shape = line.decode().split()
            tensor = torch.empty([int(size) for size in shape], dtype=getattr(torch, dtype))
            state[file.read(int(length)).decode(errors="replace")] = tensor
            if tensor.numel():
                file.readinto(tensor.view(-1).view(torch.uint8).numpy().data)
    if kind == b"state":
        return state
    return state[""].item() if kind == b"number" else state[""]
