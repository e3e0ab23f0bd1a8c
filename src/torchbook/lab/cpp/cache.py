"""Build results on disk, by key.

An entry is a folder. Its manifest, written last, holds a checksum of each file in it and of
each outside file that it was made from. So a build that was killed, an entry that was damaged and
a header that was edited all look alike: as something still to be built.
"""

import functools
import hashlib
import json
import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import filelock
import platformdirs

from .errors import CompileError

_MANIFEST = "manifest.json"
_KINDS = ("cell", "prelude", "inlines", "object", "host")
_refused: set[Path] = set()  # read-only entries that turned out not to work


def key(kind: str, *parts: str) -> str:
    return f"{kind}-{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]}"


@dataclass(frozen=True)
class Cache:
    folder: Path
    shared: Path | None = None  # read, never written
    most_bytes: int = 3 * 2**30
    most_entries: int = 1000
    grace: float = 120  # seconds for which a used entry is kept, as another kernel may need it

    @classmethod
    def configured(cls) -> "Cache":
        """`TORCHBOOK_CACHE`, or the user's own cache. A read-only one is used beside the user's."""
        own = platformdirs.user_cache_path("torchbook")
        chosen = Path(os.environ.get("TORCHBOOK_CACHE") or own).expanduser().absolute()
        if _writable(chosen):
            return cls(chosen)
        if chosen.is_dir() and _writable(own):
            return cls(own, shared=chosen)
        raise CompileError(
            f"the C++ cache cannot be written in {own if chosen.is_dir() else chosen}. "
            "Set TORCHBOOK_CACHE to a folder that you can write to."
        )

    def find(self, key: str) -> Path | None:
        for root in filter(None, (self.shared, self.folder)):
            if root / key not in _refused and _is_whole(root / key):
                with suppress(OSError):
                    os.utime(root / key)
                return root / key
        return None

    def get(
        self,
        key: str,
        build: Callable[[Path], Iterable[Path] | None],
        waiting: Callable[[], None] = lambda: None,
    ) -> Path:
        """The entry, built if need be by one kernel while the others call `waiting`.

        `build` fills the folder that it is given, and returns any outside files that it read.
        """
        if entry := self.find(key):
            return entry
        lock = self._lock(key)
        while not _acquire(lock, timeout=0.2):
            waiting()
        try:
            entry = self.find(key) or self._build(self.folder / key, build)
        finally:
            lock.release()
        self._trim(keep=entry)
        return entry

    def stamp(self, entry: Path) -> str:
        """Text that changes with the entry's content."""
        return entry.name + (entry / _MANIFEST).read_text()

    def discard(self, entry: Path) -> None:
        if entry.parent == self.folder:
            (entry / _MANIFEST).unlink(missing_ok=True)
        else:
            _refused.add(entry)

    def _lock(self, key: str) -> filelock.BaseFileLock:
        # Keys share a fixed number of lock files, so that none ever has to be deleted.
        (self.folder / "locks").mkdir(exist_ok=True)
        return filelock.FileLock(self.folder / "locks" / key[: key.index("-") + 3])

    def _build(self, entry: Path, build: Callable[[Path], Iterable[Path] | None]) -> Path:
        shutil.rmtree(entry, ignore_errors=True)
        entry.mkdir(exist_ok=True)
        try:
            read = build(entry) or ()
            manifest = {
                "files": {file.name: _checksum(file) for file in entry.iterdir()},
                "read": {str(file.absolute()): _checksum(file) for file in read},
            }
            (entry / _MANIFEST).write_text(json.dumps(manifest))
        except BaseException:
            shutil.rmtree(entry, ignore_errors=True)
            raise
        return entry

    def _trim(self, keep: Path) -> None:
        """Drop the entries that were used longest ago, until the rest fit."""
        entries = []
        for entry in os.scandir(self.folder):
            kind, _, digest = entry.name.partition("-")
            if kind in _KINDS and len(digest) == 32:  # the folder may hold other things
                with suppress(OSError):
                    used = entry.stat().st_mtime
                    entries.append((used, _size(entry.path, used), entry.name))
        total, count = sum(size for _, size, _ in entries), len(entries)
        for used, size, name in sorted(entries):
            fits = total <= self.most_bytes and count <= self.most_entries
            if fits or used > time.time() - self.grace:
                return
            lock = self._lock(name)
            if name != keep.name and _acquire(lock, timeout=0):
                shutil.rmtree(self.folder / name, ignore_errors=True)
                lock.release()
                total, count = total - size, count - 1


@functools.lru_cache(maxsize=4096)
def _size(entry: str, *stamp: float) -> int:
    return sum(file.stat().st_size for file in os.scandir(entry))


def _acquire(lock: filelock.BaseFileLock, timeout: float) -> bool:
    try:
        lock.acquire(timeout=timeout)
    except filelock.Timeout:
        return False
    return True


def _writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder.is_dir() and os.access(folder, os.W_OK)


def _is_whole(entry: Path) -> bool:
    try:
        manifest = json.loads((entry / _MANIFEST).read_text())
        files = {**manifest["files"], **manifest["read"]}
        return bool(files) and all(_checksum(entry / n) == crc for n, crc in files.items())
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _checksum(file: Path) -> int:
    status = file.stat()
    # Two quick writes can carry one timestamp, so only a large file is taken on trust.
    read = _read_checksum if status.st_size > 2**22 else _read_checksum.__wrapped__
    return read(file, status.st_size, status.st_ctime_ns)


@functools.cache
def _read_checksum(file: Path, *stamp: int) -> int:
    crc = 0
    with file.open("rb") as stream:
        while block := stream.read(2**20):
            crc = zlib.crc32(block, crc)
    return crc
