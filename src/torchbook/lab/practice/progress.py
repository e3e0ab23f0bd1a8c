"""The learner's record: `.torchbook/progress.json` in their folder.

{"version": 1,
 "exercises": {"snapshot": {"status": "passed"}},
 "predictions": {"rebind": {"guess": "[0, 0]", "answer": "[0, 0]"}}}
"""

import functools
import itertools
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from ...support.files import write_text

VERSION = 1
FOLDER = ".torchbook"
_FIELDS = {"exercises": ("status",), "predictions": ("guess", "answer")}
Record = dict[str, Any]


@functools.cache
def home() -> Path:
    """The workbook in which progress was first needed. A later `chdir` does not move it."""
    here = Path.cwd()
    return next((f for f in [here, *here.parents] if (f / FOLDER).is_dir()), here) / FOLDER


def read() -> Record:
    """A sound file needs no lock, as it is replaced whole. So its folder may be read-only."""
    file = home() / "progress.json"
    with suppress(OSError):
        if record := parsed(file) if file.exists() else _empty():
            return record
    with _opened() as record:
        return record


def note_exercise(id: str, status: str) -> None:
    """A pass is kept, whatever is tried afterwards."""
    with _opened() as record:
        entry = record["exercises"].setdefault(id, {"status": status})
        if entry["status"] != "passed":
            entry["status"] = status


def note_guess(id: str, guess: str, answer: str) -> None:
    """The first guess is the one that counts."""
    with _opened() as record:
        record["predictions"].setdefault(id, {"guess": guess, "answer": answer})


def _empty() -> Record:
    return {"version": VERSION, "exercises": {}, "predictions": {}}


@contextmanager
def _opened() -> Iterator[Record]:
    """The record, under a lock, and saved if it was changed. Trouble never stops the lesson."""
    file, record, lock = home() / "progress.json", None, filelock.FileLock(home() / "progress.lock")
    try:
        try:
            home().mkdir(exist_ok=True)
            lock.acquire(timeout=10)
            record = _load(file)
        except OSError as error:
            _warn(f"Progress is not being saved, as {file} cannot be used: {error}")
        before = json.dumps(record)
        yield record or _empty()
        if json.dumps(record) != before:
            _save(record, file)
    finally:
        lock.release()


def parsed(file: Path) -> Record | None:
    """The record, unless it is damaged. One of a newer version is given as if it were empty."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        record = json.loads(file.read_bytes())
        if record["version"] > VERSION:
            _warn(f"{file} is from a newer Torchbook, and is left alone. Upgrade to add to it.")
            return _empty() | {"version": record["version"]}
        entries = [(e, names) for part, names in _FIELDS.items() for e in record[part].values()]
        if all(isinstance(entry[name], str) for entry, names in entries for name in names):
            return record
    return None


def _load(file: Path) -> Record | None:
    """The record, or None if it must not be written to."""
    if record := parsed(file) if file.exists() else _empty():
        return None if record["version"] > VERSION else record
    places = (file.with_name(f"progress.damaged-{number}.json") for number in itertools.count(1))
    aside = file.rename(next(place for place in places if not place.exists()))
    _warn(f"Your progress file was damaged. It is kept as {aside}, and a new one begins.")
    return _empty()


def _save(record: Record | None, file: Path) -> None:
    try:
        write_text(json.dumps(record, indent=1), file)
    except OSError as error:
        _warn(f"Progress could not be saved in {file}: {error}")


def _warn(message: str) -> None:
    print(message, file=sys.stderr)
