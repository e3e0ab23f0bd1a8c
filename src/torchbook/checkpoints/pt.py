"""The file that `torch.save` writes: a zip archive of one pickle, and one record per storage."""

import os
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import torch

from ..memory.torch_private import negated_view
from .common import DTYPES, State, Unusable, damaged, is_sizes, listing
from .entries import choose_state
from .unpickle import Call, Name, Reference, unpickle

_CHUNK_BYTES = 1 << 20
_MAX_DEFLATE_RATIO = 1032
_STORAGE_DTYPES = {
    "torch.DoubleStorage": torch.float64,
    "torch.FloatStorage": torch.float32,
    "torch.HalfStorage": torch.float16,
    "torch.BFloat16Storage": torch.bfloat16,
    "torch.LongStorage": torch.int64,
    "torch.IntStorage": torch.int32,
    "torch.ShortStorage": torch.int16,
    "torch.CharStorage": torch.int8,
    "torch.ByteStorage": torch.uint8,
    "torch.BoolStorage": torch.bool,
    "torch.ComplexFloatStorage": torch.complex64,
    "torch.ComplexDoubleStorage": torch.complex128,
    "torch.storage.UntypedStorage": torch.uint8,
}
_NOT_DENSE = {
    "torch._utils._rebuild_sparse_tensor": "a sparse tensor",
    "torch._utils._rebuild_qtensor": "a quantized tensor",
    "torch._utils._rebuild_meta_tensor_no_storage": "a meta tensor, which has no values",
}
# What zipfile raises for a damaged archive; OSError is a seek to a negative offset.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)


def write(state: State, path: Path) -> None:
    with open(path, "wb") as file:
        try:
            torch.save(state, file)
        except RuntimeError as error:
            # After a failed write, torch fails again while closing the archive, and reports that.
            raise error.__context__ or error from None


def read(file: BinaryIO, key: str) -> State:
    """Only the storages of the chosen entry are read: an optimizer beside it costs nothing."""
    try:
        with zipfile.ZipFile(file) as opened:
            archive = _Archive(opened, os.fstat(file.fileno()).st_size)
            chosen = choose_state(unpickle(archive.read("data.pkl")), key)
            return {name: archive.tensor(name, call) for name, call in chosen.items()}
    except (*_ZIP_ERRORS, OverflowError) as error:
        detail = str(error).replace("File is not a zip file", "the end of its zip is missing")
        raise damaged(".pt file", detail.partition("\n")[0] or "a record ends early") from None


class _Archive:
    def __init__(self, opened: zipfile.ZipFile, size: int) -> None:
        self.zip = opened
        self.storages: dict[str, torch.Tensor] = {}
        names = opened.namelist()
        pickles = [name for name in names if name.partition("/")[2] == "data.pkl"]
        folder = pickles[0].removesuffix("data.pkl") if pickles else ""
        self.records = {info.filename.removeprefix(folder): info for info in opened.infolist()}
        _refuse_other_archives(names, folder)
        if sum(info.compress_size for info in opened.infolist()) > size:
            raise ValueError(f"its records declare more than the file's {size} bytes")
        if "byteorder" in self.records and self.read("byteorder") == b"big":
            raise Unusable(
                "it was written on a big-endian machine. Convert it in Python with "
                "torch.save(torch.load(path, map_location='cpu'), new_path)."
            )

    def record(self, name: str) -> zipfile.ZipInfo:
        """A record whose declared size the file can really hold."""
        if name not in self.records:
            raise ValueError(f"the record {name!r} is missing")
        info = self.records[name]
        ratio = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: _MAX_DEFLATE_RATIO}
        if info.file_size > info.compress_size * ratio.get(info.compress_type, 0):
            raise ValueError(f"the record {name!r} cannot hold the {info.file_size} bytes declared")
        if getattr(info, "CRC", None) == 0:
            del info.CRC  # torch can be told to write no checksums; zipfile then checks none
        return info

    def read(self, name: str) -> bytes:
        return self.zip.read(self.record(name))

    def storage(self, key: str) -> torch.Tensor:
        """The bytes of one storage, read once however many tensors view it."""
        if key not in self.storages:
            info = self.record(f"data/{key}")
            data = torch.empty(info.file_size, dtype=torch.uint8, device="cpu")
            with self.zip.open(info) as stream:
                for start in range(0, info.file_size, _CHUNK_BYTES):
                    # Not data.numpy(), which would leave the storage unable to be resized.
                    chunk = bytearray(stream.read(_CHUNK_BYTES))
                    if len(chunk) != min(_CHUNK_BYTES, info.file_size - start):
                        raise EOFError
                    data[start : start + len(chunk)] = torch.frombuffer(chunk, dtype=torch.uint8)
            self.storages[key] = data
        return self.storages[key]

    def tensor(self, name: str, call: Call) -> torch.Tensor:
        function, arguments = _unwrapped(call)
        version = function.removeprefix("torch._utils._rebuild_tensor")
        if version not in ("", "_v2", "_v3"):
            kind = _NOT_DENSE.get(function, f"a special kind of tensor ({function})")
            raise Unusable(
                f"{name!r} is {kind}. Only dense tensors are supported: read this file with "
                "torch.load."
            )
        match arguments:
            case (
                Reference(("storage", Name(kind), str(key), _, _)),
                offset,
                shape,
                strides,
                *rest,
            ) if is_sizes(shape) and is_sizes(strides) and is_sizes([offset]):
                dtype = _dtype(name, rest[2:3] if version == "_v3" else [Name(kind)])
            case _:
                raise ValueError(f"{name!r} has no valid storage, offset, shape and strides")
        if len(shape) != len(strides):
            raise ValueError(f"{name!r} has {len(shape)} sizes and {len(strides)} strides")
        last = offset + sum((size - 1) * step for size, step in zip(shape, strides, strict=True))
        needed = 0 if 0 in shape else (last + 1) * dtype.itemsize
        if needed > (held := self.record(f"data/{key}").file_size):
            raise ValueError(f"{name!r} needs {needed} bytes, and its storage has {held}")
        tensor = torch.empty(0, dtype=dtype, device="cpu")
        tensor.set_(self.storage(key).untyped_storage(), offset if needed else 0, shape, strides)
        flags = rest[-1] if len(rest) == (4 if version == "_v3" else 3) else None
        return _with_flags(tensor, flags) if isinstance(flags, dict) else tensor


def _unwrapped(call: Call) -> tuple[str, tuple[Any, ...]]:
    """The call that makes the plain tensor inside a Parameter, or one that has attributes."""
    function, arguments = call.function, call.arguments
    for _ in range(3):
        match arguments:
            case (Call() as inner, *_) if function.startswith("torch._utils._rebuild_parameter"):
                function, arguments = inner.function, inner.arguments
            case (Name(maker), _, tuple(passed), *_) if "_rebuild_from_type" in function:
                function, arguments = maker, passed
    return function, arguments


def _dtype(name: str, declared: list[Any]) -> torch.dtype:
    match declared:
        case [Name(dotted)]:
            if dtype := _STORAGE_DTYPES.get(dotted) or DTYPES.get(dotted.removeprefix("torch.")):
                return dtype
            raise Unusable(
                f"{name!r} has the unsupported dtype {dotted.removeprefix('torch.')}. Read the "
                "file with torch.load."
            )
    raise ValueError(f"{name!r} has no dtype")


def _with_flags(tensor: torch.Tensor, flags: dict[Any, Any]) -> torch.Tensor:
    """torch conjugates and negates some views lazily, and saves only a note to do so."""
    tensor = tensor.conj() if flags.get("conj") else tensor
    return negated_view(tensor) if flags.get("neg") else tensor


def _refuse_other_archives(names: list[str], folder: str) -> None:
    if folder and f"{folder}constants.pkl" in names:
        raise Unusable(
            "it is a TorchScript archive, as torch.jit.save or C++'s torch::save writes: a "
            "program, not a state dict. Read it with torch.jit.load in Python, and save its "
            "state_dict(); or with torch::load or torch::jit::load in C++."
        )
    if any(name.endswith("/archive_format") for name in names):
        raise Unusable(
            "it is a torch.export archive: a program, not a state dict. Read it with "
            "torch.export.load in Python, and save its state_dict."
        )
    if names and all(name.endswith(".npy") for name in names):
        raise Unusable(
            "it is a NumPy .npz archive. Open it with numpy.load, and save its arrays as tensors."
        )
    if not folder:
        raise Unusable(
            f"it is a zip archive with no data.pkl, so torch.save did not write it, or it is "
            f"corrupt. It holds {listing(names) or 'nothing'}. If a checkpoint is inside, unzip it."
        )
