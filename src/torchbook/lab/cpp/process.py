"""Child processes that are watched while they run and leave nothing behind."""

import codecs
import os
import selectors
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


@contextmanager
def child(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Start `command` in a process group of its own, which ends when the block does."""
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        **options,
    )
    with process:
        try:
            yield process
        finally:
            _kill_group(process)


def output(process: subprocess.Popen[bytes]) -> Iterator[tuple[str, str]]:
    """Yield ("stdout" or "stderr", text) until the process ends.

    In silence the text is empty, 20 times a second, so that the caller can look at the clock.
    """
    with selectors.DefaultSelector() as selector:
        for name in ("stdout", "stderr"):
            decoder = codecs.getincrementaldecoder("utf-8")("replace")
            selector.register(getattr(process, name), selectors.EVENT_READ, (name, decoder))
        while selector.get_map():
            ended = process.poll() is not None
            if ended:
                _kill_group(process)  # its own children may hold the pipes open
            ready = selector.select(0.05)
            if not ready:
                if ended:
                    return
                yield "stdout", ""
            for stream, _ in ready:
                name, decoder = stream.data
                block = os.read(stream.fd, 2**16)
                if not block:
                    selector.unregister(stream.fileobj)
                yield name, decoder.decode(block, final=not block)
    while process.returncode is None:
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.05)
        yield "stdout", ""


def complete(
    command: Sequence[str], waiting: Callable[[], None] = lambda: None, cwd: Path | None = None
) -> tuple[int, str]:
    """Run a tool to its end, in English; return its status and all that it said."""
    said = []
    with child(command, env={**os.environ, "LC_ALL": "C"}, cwd=cwd) as process:
        for _, text in output(process):
            said.append(text)
            waiting()
    return process.returncode, "".join(said)


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
