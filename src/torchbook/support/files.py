"""Write a file in one step: a reader sees the old content or the new, never a part.

The new content is made in a draft folder beside its destination. Its writer holds a lock on a file
in that folder, and the system releases the lock when the writer ends. So a draft whose lock is
free was left by a killed writer, and the next writer removes it. The C++ library does the same.
"""

import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

DRAFT_PREFIX = ".torchbook-draft-"
_DRAFT = re.compile(r"\.torchbook-(draft-\w{6,8}|[0-9a-f]{12,20}\.tmp)")
_UNLOCKED_SECONDS = 3600  # a draft that has no lock is stale when it is this old


def write_text(text: str, path: Path) -> None:
    """Write `text` to `path` as UTF-8, or raise and leave the old file as it was."""
    with replacing(path) as draft:
        draft.write_text(text, "utf-8")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write to. If the block ends well, that file becomes `target`.

    with replacing(Path("run.pt")) as draft:
        torch.save(checkpoint, draft)
    """
    _sweep_old_notebook_drafts(target)
    with draft_folder(target.parent) as folder:
        draft = folder / "new"
        draft.touch()
        mode = (target if target.exists() else draft).stat().st_mode
        yield draft
        with open(draft, "r+b") as file:
            os.fsync(file.fileno())
        draft.chmod(mode & 0o7777)
        os.replace(draft, target)


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Remove the stale drafts in `parent`, and yield a new folder there for this block."""
    for entry in _entries(parent, _DRAFT):
        with suppress(OSError):  # it is live, gone or someone else's
            _remove_if_stale(entry)
    folder = parent.absolute() / f"{DRAFT_PREFIX}{secrets.token_hex(4)}"
    # On Windows, a file from a private folder would stay private after it is moved out.
    folder.mkdir(0o777 if sys.platform == "win32" else 0o700)
    try:
        with open(folder / "unlocked", "wb") as lock:
            # It gets its name only once it is held. On a file system without locks, it never does.
            with suppress(OSError):
                _hold(lock)
                os.rename(lock.name, folder / "lock")
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _hold(lock: IO[bytes]) -> None:
    if sys.platform == "win32":
        raise OSError("Windows has no flock")
    import fcntl

    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _entries(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    with suppress(PermissionError):  # a folder can allow writing, and not listing
        return [folder / name for name in os.listdir(folder) if pattern.fullmatch(name)]
    return []


def _remove_if_stale(draft: Path) -> None:
    if (draft / "lock").exists():
        with open(draft / "lock", "r+b") as lock:
            _hold(lock)
    elif time.time() - draft.lstat().st_mtime < _UNLOCKED_SECONDS:
        return
    if draft.is_dir():
        shutil.rmtree(draft)
    else:
        draft.unlink()


def _sweep_old_notebook_drafts(target: Path) -> None:
    """Torchbook 0.1 drafted a notebook in a private folder whose name a user might also choose."""
    for entry in _entries(target.parent, re.compile(r"\.draft-\w{8}")):
        with suppress(OSError):
            if entry.stat().st_mode & 0o777 == 0o700 and os.listdir(entry) == [target.name]:
                _remove_if_stale(entry)
