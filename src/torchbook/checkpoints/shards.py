"""A sharded checkpoint: an index whose `weight_map` names the file that holds each tensor."""

import fnmatch
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .common import State, Unusable, listing, repeated_name, with_metadata


def index_in(folder: Path) -> Path:
    """The index, or else a variant's, or else that of a distributed checkpoint."""
    files = sorted(os.listdir(folder))
    patterns = ("*.index.json", "*.index.*.json", ".metadata")
    names = next(filter(None, (fnmatch.filter(files, pattern) for pattern in patterns)), None)
    if not names:
        raise IsADirectoryError
    if len(names) > 1:
        raise Unusable(f"it is a folder with several indexes: {listing(names)}. Name one of them.")
    return folder / names[0]


def read(index: Path, weight_map: dict[str, Any], read_shard: Callable[[Path], State]) -> State:
    if not all(isinstance(shard, str) and "\0" not in shard for shard in weight_map.values()):
        raise Unusable("expected its weight_map to give a file's name for each tensor.")
    state: State = {}
    metadata: dict[str, Any] = {}
    for shard in sorted(set(weight_map.values())):
        if Path(shard).anchor or ".." in Path(shard).parts:
            raise Unusable(f"the shard {shard!r} is outside the index's folder. Move it there.")
        if not (path := index.parent / shard).is_file():
            raise Unusable(f"the shard {shard!r} is missing. Put it beside the index.")
        try:
            part = read_shard(path)
        except Unusable as error:
            raise Unusable(f"in the shard {shard!r}, {error}") from None
        metadata |= getattr(part, "_metadata", {})
        for name in (name for name in part if weight_map.get(name, shard) == shard):
            if name in state:
                raise repeated_name(name)
            state[name] = part[name]
    for name, shard in sorted(weight_map.items()):
        if name not in state:
            raise Unusable(
                f"the index puts {name!r} in the shard {shard!r}, which does not hold it. "
                "Download, copy or save the whole folder again."
            )
    return with_metadata(state, metadata)
