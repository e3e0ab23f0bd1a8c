"""The process that runs one program. The next is started ahead, to load libtorch meanwhile."""

import atexit
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from . import process


class Host:
    """A running `runtime/host.cpp`. It reads from a pipe what to run, and ends if that closes."""

    def __init__(self, program: tuple[Path, ...]) -> None:
        self.inherited = _inherited(program)
        theirs, ours = os.pipe()
        with ExitStack() as stack:
            stack.enter_context(open(theirs, "rb"))
            self._control = stack.enter_context(open(ours, "wb", buffering=0))
            command = [str(program[0]), str(theirs), *map(str, program[1:])]
            self.child = stack.enter_context(process.child(command, pass_fds=[theirs]))
            self.end = stack.pop_all().close

    def start(self, library: Path | None, built: Path, exchange: Path, cwd: Path | None) -> None:
        paths = library or "", built, exchange, cwd or "."
        self._control.write(b"".join(os.fsencode(path) + b"\0" for path in paths))


_waiting: dict[int, Host] = {}  # by the id of its parent, so that a fork does not take it


@contextmanager
def take(program: tuple[Path, ...]) -> Iterator[Host]:
    host = _waiting.pop(os.getpid(), None)
    if host and (host.inherited != _inherited(program) or host.child.poll() is not None):
        host.end()
        host = None
    host = host or Host(program)
    try:
        yield host
    finally:
        host.end()
    if os.getpid() not in _waiting:  # another thread may have left one
        _waiting[os.getpid()] = Host(program)


@atexit.register
def _end_waiting() -> None:
    if host := _waiting.pop(os.getpid(), None):
        host.end()


def _inherited(program: tuple[Path, ...]) -> object:
    """A waiting host is of use only while a new one would start with the same things."""
    folder = os.stat(os.curdir)
    return program, folder.st_dev, folder.st_ino, dict(os.environ)
