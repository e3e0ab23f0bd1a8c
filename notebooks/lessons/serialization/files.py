"""The lesson's four formats, each with its usual writer and reader, and a map of its bytes."""

import io
import json
import pickletools
import re
import struct
import zipfile
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch

State = dict[str, torch.Tensor]
FORMATS = ["safetensors", ".pt", "JSON", "raw bytes"]


@dataclass(frozen=True)
class Part:
    """A stretch of a file, from `start` to the start of the next part."""

    start: int
    role: str  # "values", "description" or "packaging"
    meaning: str


def encode(format: str, state: State) -> bytes:
    if format == ".pt":
        file = io.BytesIO()
        torch.save(state, file)
        return file.getvalue()
    if format == "JSON":
        return json.dumps({name: [t.shape, t.tolist()] for name, t in state.items()}).encode()
    packed = {name: tensor.contiguous() for name, tensor in state.items()}
    if format == "safetensors":
        return safetensors.torch.save(packed)
    return b"".join(t.view(-1).view(torch.uint8).numpy().tobytes() for t in packed.values())


def load(format: str, path: Path, like: State) -> State:
    """Into memory of its own. `like` stands for the receiving model."""
    if format == ".pt":
        return torch.load(path)
    if format == "safetensors":
        return {name: t.clone() for name, t in safetensors.torch.load_file(path).items()}
    if format == "JSON":
        return {name: torch.tensor(v) for name, (_, v) in json.loads(path.read_bytes()).items()}
    state = {name: torch.empty(t.shape, dtype=t.dtype) for name, t in like.items()}
    with open(path, "rb") as file:
        for tensor in state.values():
            file.readinto(tensor.view(-1).view(torch.uint8).numpy().data)
    return state


def parts(format: str, data: bytes, state: State) -> list[Part]:
    """What each stretch of `data`, which is `encode(format, state)`, is for."""
    if format == ".pt":
        return _zip_parts(data, state)
    if format == "JSON":
        return _json_parts(data)
    found, starts, at = [], {}, 0
    if format == "safetensors":
        length = int.from_bytes(data[:8], "little")
        found.append(Part(0, "packaging", f"the length of the header, {length}, low byte first"))
        found.append(Part(8, "description", "the header: names, dtypes, shapes and offsets"))
        header = json.loads(data[8 : 8 + length])
        starts = {name: 8 + length + entry["data_offsets"][0] for name, entry in header.items()}
    for name, tensor in state.items():
        found += _elements(starts.get(name, at), f"`{name}`", tensor.flatten())
        at += tensor.nbytes
    return sorted(found, key=lambda part: part.start)


def _elements(start: int, owner: str, flat: torch.Tensor) -> list[Part]:
    return [
        Part(start + i * flat.element_size(), "values", f"element {i} of {owner}, which is {v:g}")
        for i, v in enumerate(flat.tolist())
    ]


def _json_parts(data: bytes) -> list[Part]:
    found = []
    for entry in re.finditer(rb'"(\w+)": \[\[[\d, ]*\], ([^"]*)', data):
        name = entry[1].decode()
        found.append(Part(entry.start(), "description", f"the name and shape of `{name}`"))
        found.append(Part(entry.start(2), "values", f"the values of `{name}`, as text"))
    return [Part(0, "packaging", "the brace that opens the file"), *found]


def _zip_parts(data: bytes, state: State) -> list[Part]:
    found = []
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for info in archive.infolist():
            record = info.filename.partition("/")[2]
            # A record's header is 30 bytes, and ends with the lengths of its name and its padding.
            lengths = struct.unpack_from("<HH", data, info.header_offset + 26)
            start = info.header_offset + 30 + sum(lengths)
            found.append(Part(info.header_offset, "packaging", f"zip's header for `{record}`"))
            found += _record_parts(record, start, archive.read(info), state)
            found.append(Part(start + info.file_size, "packaging", f"zip's trailer for `{record}`"))
        return [*found, Part(archive.start_dir, "packaging", "zip's index, with the checksums")]


def _record_parts(record: str, start: int, content: bytes, state: State) -> list[Part]:
    if record == "data.pkl":
        steps = [
            (at or 0, op.name if argument is None else f"{op.name} {argument}")
            for op, argument, at in pickletools.genops(content)
        ]
        return [Part(start + at, "description", f"the pickle's step `{s}`") for at, s in steps]
    if record.startswith("data/"):
        name, tensor = list(state.items())[int(record.removeprefix("data/"))]
        memory = torch.frombuffer(bytearray(content), dtype=tensor.dtype)
        return _elements(start, f"the memory behind `{name}`", memory)
    return [Part(start, "packaging", f"the record `{record}`, torch's own bookkeeping")]
