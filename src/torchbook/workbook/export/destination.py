"""Put a generated folder in place: all of it or none of it, and never over someone's files.

An edition lists the digests of its own files, so that the next export knows what it may replace.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...support.files import DRAFT_PREFIX, draft_folder
from ...support.wording import listed
from ..book import WorkbookError

RECORD = ".torchbook-export.json"
_FOLDER_VIEWS = (".DS_Store", "Thumbs.db", "desktop.ini")  # Finder and Explorer write these unasked


@contextmanager
def replacing(out: Path, edition: str) -> Iterator[Path]:
    """Yields an empty folder. If the block ends well, its contents become those of `out`."""
    _require_ours(out, edition)
    made = [folder for folder in [out, *out.parents] if not folder.exists()]
    out.mkdir(parents=True, exist_ok=True)
    try:
        # Inside `out`, which may be the current directory, a mount point or a link.
        with draft_folder(out) as work:
            new, old = work / "new", work / "old"
            new.mkdir()
            old.mkdir()
            yield new
            record = {"edition": edition, "files": {n: _digest(new / n) for n in _files(new)}}
            (new / RECORD).write_text(json.dumps(record, indent=1), "utf-8")
            _require_ours(out, edition)  # again, as the block may have taken a while
            moves = [(entry, old / entry.name) for entry in _entries(out)]
            _move_all(moves + [(entry, out / entry.name) for entry in _entries(new)])
    except BaseException:
        for folder in made:
            with suppress(OSError):
                folder.rmdir()
        raise


def _require_ours(out: Path, edition: str) -> None:
    advice = "Name a new or empty folder"
    if not out.is_dir():
        if out.exists() or out.is_symlink():
            raise WorkbookError(f"{out}: expected a folder, found a file. {advice}.")
        return
    try:
        record = json.loads((out / RECORD).read_bytes())
        ours = dict(record["files"]) if record["edition"] == edition else {}
    except (OSError, ValueError, LookupError, TypeError):
        ours = {}
    theirs = [
        name
        for name in _files(out)
        if name != RECORD and (name not in ours or ours[name] != _digest(out / name))
    ]
    if theirs:
        raise WorkbookError(
            f"{out} holds files that `torchbook export {edition}` did not write, or that were "
            f"edited since: {listed(theirs, 3)}. {advice}, or move them away."
        )


def _entries(folder: Path) -> list[Path]:
    """Without the drafts: this export's, and any of another that is running."""
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith(DRAFT_PREFIX))


def _files(folder: Path) -> list[str]:
    names = []
    for entry in _entries(folder):
        if entry.is_dir() and not entry.is_symlink():
            names += [f"{entry.name}/{name}" for name in _files(entry)]
        elif entry.name not in _FOLDER_VIEWS:
            names.append(entry.name)
    return names


def _digest(file: Path) -> str | None:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, target in moves:
            done.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(done):
            if target.exists() and not source.exists():
                target.rename(source)
        raise
