"""`save_state`: check the state, then replace the file in one step."""

import errno
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from ..memory import regions
from ..support.files import replacing
from . import json_file, pt, safetensors_file
from .common import DTYPES, State, Unusable, check_unicode, dtype_name, path_text, with_metadata

_WRITERS = {
    ".safetensors": safetensors_file.write,
    ".pt": pt.write,
    ".pth": pt.write,
    ".json": json_file.write,
}


def save_state(
    module_or_state: torch.nn.Module | Mapping[str, torch.Tensor], path: str | os.PathLike[str]
) -> None:
    """Write a module's state dict, or a dict of tensors, to a file that Python and C++ can load.

        tb.save_state(model, "weights.safetensors")

    The suffix picks the format: `.safetensors`, `.pt` or `.pth`, or `.json`. If the save fails,
    a file already at `path` is left as it was. Taught in lesson 3.
    """
    path = path_text(path, "save_state(model, 'weights.pt')")
    subject = f"cannot save '{path}'"
    suffix = Path(path).suffix
    if suffix.lower() not in _WRITERS:
        raise ValueError(
            f"{subject}: expected the suffix .safetensors, .pt, .pth or .json, found {suffix!r}."
        )
    try:
        given = _tensors_of(module_or_state, subject)
        state = with_metadata(_packed(given), _versions(given))
        target = Path(os.path.realpath(path))
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "the file is read-only")
        with replacing(target) as draft:
            _WRITERS[suffix.lower()](state, draft)
    except Unusable as error:
        raise ValueError(f"{subject}: {error}") from None
    except FileNotFoundError:
        raise FileNotFoundError(f"{subject}: its folder does not exist. Create it.") from None
    except OSError as error:
        failure = type(error)(f"{subject}: {error.strerror or error}. Nothing was changed.")
        failure.errno = error.errno
        raise failure from None


def _tensors_of(source: object, subject: str) -> Mapping[str, torch.Tensor]:
    state = source.state_dict() if isinstance(source, torch.nn.Module) else source
    if not isinstance(state, Mapping):
        raise TypeError(
            f"{subject}: expected a module or a dict of tensors, found {type(state).__name__}."
        )
    for name, value in state.items():
        if not isinstance(name, str):
            raise TypeError(f"{subject}: expected every key to be a string, found {name!r}.")
        if not isinstance(value, torch.Tensor):
            raise TypeError(
                f"{subject}: expected {name!r} to be a tensor, found {type(value).__name__}. "
                "Leave it out, or write a training checkpoint with torch.save."
            )
        check_unicode(name)
        if problem := _problem_with(value):
            raise Unusable(f"{name!r} {problem}")
    return state


def _versions(state: object) -> dict[str, Any] | None:
    """The state's `_metadata` as plain data, unless it only says that every layer is version 1."""
    metadata = getattr(state, "_metadata", {})
    if all(entry == {"version": 1} for entry in metadata.values()):
        return None
    return json.loads(json.dumps(metadata, skipkeys=True, default=lambda other: None))


def _problem_with(tensor: torch.Tensor) -> str | None:
    if torch.nn.parameter.is_lazy(tensor):
        return "belongs to a lazy module and has no values yet. Run the model once first."
    if tensor.is_meta:
        return "is a meta tensor, which has no values. Load or initialize the model first."
    if tensor.is_quantized:
        return "is a quantized tensor. Save its dequantize() instead."
    if tensor.is_nested or hasattr(tensor, "__tensor_flatten__"):
        return "is made of other tensors. Convert it to one plain tensor first."
    if tensor.layout != torch.strided:
        return "is not a dense tensor. Save its to_dense() instead."
    if tensor.dtype not in DTYPES.values():
        return f"has the unsupported dtype {dtype_name(tensor.dtype)}. Convert it with to()."
    return None


def _packed(state: Mapping[str, torch.Tensor]) -> State:
    """Plain, contiguous CPU tensors that each fill a storage of their own, so that a slice does
    not carry the rest of its tensor into the file. Tied entries become one object."""
    views: dict[tuple[object, ...], torch.Tensor] = {}
    taken: set[int] = set()
    packed = {}
    for name, tensor in state.items():
        identity = (*regions(tensor), tensor.dtype, tensor.is_conj(), tensor.is_neg())
        # A view on the lazy device does not even know its offset, so there the values decide too.
        exact = tensor.is_cpu or tensor.is_cuda
        if identity not in views or not (exact or views[identity].equal(tensor.cpu())):
            plain = tensor.detach().as_subclass(torch.Tensor).cpu()
            plain = plain.resolve_conj().resolve_neg().contiguous()
            if plain.data_ptr() in taken or plain.untyped_storage().nbytes() != plain.nbytes:
                plain = plain.clone()
            taken.add(plain.data_ptr())
            views[identity] = plain
        packed[name] = views[identity]
    return packed
