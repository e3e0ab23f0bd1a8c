"""The two containers that `torch.save` has written. Each holds a pickle, and numbered storages."""

import ctypes
import mmap
import os
import struct
import zipfile
import zlib
from concurrent.futures import Executor, Future
from typing import Any, BinaryIO

import torch

from .common import IN_PYTHON, STORAGE_DTYPES, Budget, Unusable
from .unpickle import Name, Reference, unpickle

_PIECE_BYTES = 1 << 20
_MAX_DEFLATE_RATIO = 1032


class Archive:
    """Since PyTorch 1.6: a zip archive. A TorchScript archive adds its classes' code.

    `checker` has one thread, which computes the checksums of large records while more is read.
    """

    def __init__(self, file: BinaryIO, budget: Budget, checker: Executor) -> None:
        self.file, self.zip, self.checker = file, zipfile.ZipFile(file), checker
        self.checksums: list[tuple[zipfile.ZipInfo, Future[int]]] = []
        names, size = self.zip.namelist(), os.fstat(file.fileno()).st_size
        pickles = [name for name in names if name.partition("/")[2] == "data.pkl"]
        folder = pickles[0].removesuffix("data.pkl") if pickles else ""
        self.records = {info.filename.removeprefix(folder): info for info in self.zip.infolist()}
        _refuse_other_archives(names, folder)
        if sum(info.compress_size for info in self.zip.infolist()) > size:
            raise ValueError(f"its records declare more than the file's {size} bytes")
        if self.text("byteorder") == "big":
            raise Unusable(f"it was written on a big-endian machine. {IN_PYTHON}")
        self.value = unpickle(self.zip.read(self._record("data.pkl")), budget, [])

    def text(self, name: str) -> str:
        return self.zip.read(self._record(name)).decode() if name in self.records else ""

    def storage(self, key: str) -> torch.UntypedStorage:
        info = self._record(f"data/{key}")
        storage, memory = _allocate(info.file_size)
        if info.compress_type != zipfile.ZIP_STORED:
            with self.zip.open(info) as stream:
                for start in range(0, len(memory), _PIECE_BYTES):
                    _fill(memory[start : start + _PIECE_BYTES], stream)
            return storage
        # zipfile would copy every byte twice.
        self.file.seek(info.header_offset)
        signature, *lengths = struct.unpack("<4s22xHH", self.file.read(30))
        if signature != b"PK\x03\x04":
            raise ValueError(f"the record 'data/{key}' has no header")
        self.file.seek(sum(lengths), os.SEEK_CUR)
        if len(memory) < _PIECE_BYTES // 4:
            _check(info, zlib.crc32(_fill(memory, self.file)))
            return storage
        crc = None
        for start in range(0, len(memory), _PIECE_BYTES):
            piece = _fill(memory[start : start + _PIECE_BYTES], self.file)
            crc = self.checker.submit(_extend_crc, crc, piece)
        assert crc is not None
        self.checksums.append((info, crc))
        return storage

    def verify(self) -> None:
        for info, crc in self.checksums:
            _check(info, crc.result())

    def _record(self, name: str) -> zipfile.ZipInfo:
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


class Stream:
    """Before PyTorch 1.6: five pickles, and then each storage as its length and its values."""

    def __init__(self, file: BinaryIO, budget: Budget) -> None:
        self.file = file
        self.spans: dict[str, tuple[int, int]] = {}
        references: list[Reference] = []
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            # A magic number, a version and the machine's description come first.
            *_, self.value, keys = (unpickle(data, budget, references) for _ in range(5))
            at, size = data.tell(), len(data)
        widths = {}
        for reference in references:
            match reference.identifier:
                case ("storage", Name(kind), str(key), *_):
                    widths[key] = STORAGE_DTYPES.get(kind, torch.uint8).itemsize
        if not isinstance(keys, list) or not all(type(k) is str and k in widths for k in keys):
            raise ValueError("its list of storages does not match its tensors")
        for key in keys:
            file.seek(at)
            length = int.from_bytes(file.read(8), "little") * widths[key]
            self.spans[key], at = (at + 8, length), at + 8 + length
            if at > size:
                raise ValueError(f"the storage {key!r} ends early")

    def text(self, name: str) -> str:
        return ""

    def storage(self, key: str) -> torch.UntypedStorage:
        if key not in self.spans:
            raise ValueError(f"the storage {key!r} is missing")
        start, length = self.spans[key]
        storage, memory = _allocate(length)
        self.file.seek(start)
        _fill(memory, self.file)
        return storage

    def verify(self) -> None:
        """This format has no checksums."""


def _allocate(size: int) -> tuple[torch.UntypedStorage, memoryview]:
    """New memory, and a view of it. A view through NumPy would forbid resizing it for ever."""
    storage = torch.UntypedStorage(size)
    array: Any = (ctypes.c_char * size).from_address(storage.data_ptr())
    array.owner = storage
    if size >= 2 << 20 and hasattr(mmap, "MADV_HUGEPAGE"):  # most of a read is page faults
        start = storage.data_ptr() // mmap.PAGESIZE * mmap.PAGESIZE
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), mmap.MADV_HUGEPAGE)
    return storage, memoryview(array).cast("B")


def _fill(memory: memoryview, stream: Any) -> memoryview:
    if stream.readinto(memory) != len(memory):
        raise EOFError
    return memory


def _extend_crc(before: Future[int] | None, piece: memoryview) -> int:
    return zlib.crc32(piece, before.result() if before else 0)


def _check(info: zipfile.ZipInfo, crc: int) -> None:
    if getattr(info, "CRC", crc) != crc:
        raise ValueError(f"the record {info.filename!r} has a bad CRC-32")


def _refuse_other_archives(names: list[str], folder: str) -> None:
    if any(name.endswith("/archive_format") for name in names):
        raise Unusable(
            "it is a torch.export archive or an AOTInductor package: a program, not a state dict. "
            "Save the state_dict() of the model that it was made from."
        )
    if not folder:
        raise Unusable(
            "it is a zip archive that torch.save did not write, or it is corrupt. If a checkpoint "
            "is inside, unzip it. If it is a NumPy .npz archive, open it with numpy.load."
        )
