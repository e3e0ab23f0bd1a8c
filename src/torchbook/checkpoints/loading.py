"""`load_state`: find the format, read the file, and pick the state dict in it."""

import os

from . import json_reader, pt, safetensors_file
from .common import State, Unusable, path_text
from .detect import HEAD_BYTES, format_of
from .entries import choose_state


def load_state(path: str | os.PathLike[str], key: str | None = None) -> State:
    """Read a state dict from a `.pt`, safetensors or JSON file, whatever its suffix.

        model.load_state_dict(tb.load_state("weights.safetensors"))
        average.load_state_dict(tb.load_state("epoch_9.ckpt", key="ema"))

    The tensors are on the CPU and own their memory. In a training checkpoint `key` picks the
    entry, with dots for a nested one; with no key, the only state dict in it is taken. No code
    from the file is run. Raises OSError if the file cannot be opened, and ValueError for what it
    holds. Taught in lesson 3.
    """
    path = path_text(path, "load_state('weights.pt')")
    if key is not None and not isinstance(key, str):
        raise TypeError(f"key must be a string such as 'model' or 'nets.0', found {key!r}")
    subject = f"cannot load '{path}'"
    try:
        return _read(path, key or "")
    except Unusable as error:
        raise ValueError(f"{subject}: {error}") from None
    except FileNotFoundError:
        raise FileNotFoundError(f"{subject}: there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise IsADirectoryError(
            f"{subject}: it is a folder. Name the checkpoint file inside it."
        ) from None


def _read(path: str, key: str) -> State:
    if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
        raise Unusable("it is a pipe or a device. Copy what it gives into a file first.")
    with open(path, "rb") as file:
        kind = format_of(file.read(HEAD_BYTES))
        file.seek(0)
        if kind == "pt":
            return pt.read(file, key)
        state = json_reader.read(file) if kind == "json" else safetensors_file.read(file)
    return choose_state(state, key)
