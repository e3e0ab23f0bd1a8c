"""Write a file in one step: a reader sees the old content or the new, never a part."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DRAFT_PREFIX = ".torchbook-draft-"
_STALE_SECONDS = 24 * 3600  # a draft of this age was left by a writer that was killed


def write_text(text: str, path: Path) -> None:
    """Write `text` to `path` as UTF-8, or raise and leave the old file as it was."""
    with replacing(path) as draft:
        draft.write_text(text, "utf-8")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write to. If the block ends well, that file becomes `target`."""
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
    for draft in parent.glob(f"{DRAFT_PREFIX}*"):
        with suppress(OSError):  # it is gone, or someone else's
            if time.time() - draft.lstat().st_mtime > _STALE_SECONDS:
                shutil.rmtree(draft)
    folder = parent.absolute() / f"{DRAFT_PREFIX}{secrets.token_hex(4)}"
    # On Windows, a file from a private folder would stay private after it is moved out.
    folder.mkdir(0o777 if sys.platform == "win32" else 0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
