"""`load_state`: find the format, read the file, and pick the state dict in it."""

import os
from pathlib import Path

from . import json_file, pt, safetensors_file, shards
from .common import State, Unusable, needless_key, path_text
from .detect import HEAD_BYTES, format_of


def load_state(path: str | os.PathLike[str], key: str | None = None) -> State:
    """Read a checkpoint file, and return its weights as a dict of CPU tensors.

        model.load_state_dict(tb.load_state("weights.safetensors"))
        average.load_state_dict(tb.load_state("epoch_9.ckpt", key="ema"))

    `path` is a file from `torch.save` or `torch.jit.save`, a safetensors or JSON file, or the
    index or folder of a sharded checkpoint. Its suffix does not matter, and no code in it is run.

    `key` picks an entry of a training checkpoint, with dots for a nested one. With no key, the
    one entry that holds weights is taken; if there are several, the error lists their keys.

    Raises OSError if the file cannot be opened, and ValueError for what it holds. Taught in
    lesson 3.
    """
    path = path_text(path, "load_state('weights.pt')")
    if key is not None and not isinstance(key, str):
        raise TypeError(f"key must be a string such as 'model' or 'nets.0', found {key!r}")
    subject = f"cannot load '{path}'"
    try:
        return _read(shards.index_in(Path(path)) if os.path.isdir(path) else Path(path), key or "")
    except Unusable as error:
        raise ValueError(f"{subject}: {error}") from None
    except FileNotFoundError:
        raise FileNotFoundError(f"{subject}: there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise IsADirectoryError(
            f"{subject}: it is a folder. Name the checkpoint file inside it."
        ) from None


def _read(path: Path, key: str, is_shard: bool = False) -> State:
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise Unusable("it is a pipe or a device. Copy what it gives into a file first.")
    if path.suffix == ".distcp" or path.name == ".metadata":
        raise Unusable(
            "it was written by torch.distributed.checkpoint. Make one file of its folder with "
            "`python -m torch.distributed.checkpoint.format_utils dcp_to_torch FOLDER FILE`."
        )
    with open(path, "rb") as file:
        kind = format_of(file.read(HEAD_BYTES))
        file.seek(0)
        if kind in ("pt", "old pt"):
            return pt.read(file, key, zipped=kind == "pt")
        if kind == "safetensors":
            state = safetensors_file.read(path)
        else:
            document = json_file.parse(file)
            if isinstance(index := document.get("weight_map"), dict):
                if is_shard:
                    raise Unusable("expected tensors, found another index.")
                state = shards.read(path, index, lambda shard: _read(shard, "", is_shard=True))
            else:
                state = json_file.tensors_in(document)
    if key in ("", "."):
        return state
    if key not in state:
        raise needless_key(key)
    return {key: state[key]}
