"""Follow a running program: gather what it prints and shows, and hold it to its limits."""

import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from ..display.picture import Picture
from . import process
from .facts import MARK, Facts

MOST_OUTPUT = 2**22  # characters
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


class Listener:
    """Told of everything as it happens. This one ignores it."""

    def warn(self, warnings: list[str]) -> None:
        pass

    def write(self, stream: str, text: str) -> None:
        """`stream` is "stdout" or "stderr". In silence the text is empty, 20 times a second."""

    def show(self, picture: Picture) -> None:
        pass

    def step(self, facts: Facts) -> None:
        pass


def without_overwritten(text: str) -> str:
    """`text` without what a later carriage return in its line replaces."""
    if "\r" not in text:
        return text
    return re.sub(r"(?m)^[^\n]*\r(?=[^\r\n])", "\r", text)


def memory_limit() -> int:
    """`TORCHBOOK_CPP_MEMORY`, in GB; or else half of the memory that is free, in bytes."""
    if chosen := os.environ.get("TORCHBOOK_CPP_MEMORY"):
        if not re.fullmatch(r"\d*\.?\d+", chosen):
            raise ValueError(f"TORCHBOOK_CPP_MEMORY: expected a number of GB, found {chosen!r}")
        return int(float(chosen) * 2**30)
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # outside a container, there is no such number
        free = min(free, int(_CONTAINER_LIMIT.read_text()))
    return max(free // 2, 2**29)


class Watch:
    def __init__(self, exchange: Path, timeout: float | None, listener: Listener) -> None:
        self.exchange, self.timeout, self.listener = exchange, timeout, listener
        self.most_memory = memory_limit()
        self.printed: dict[str, list[str]] = {"stdout": [], "stderr": []}
        self.count = self.pictures = 0

    def until_end(self, child: subprocess.Popen[bytes]) -> tuple[str, str, str]:
        """The program's stdout and stderr, and the reason if it had to be stopped."""
        started, stopped = time.monotonic(), ""
        usage = psutil.Process(child.pid)
        for stream, text in process.output(child):
            self._take(stream, text)
            if stopped := self._limit_met(child, usage, time.monotonic() - started):
                child.send_signal(signal.SIGABRT)  # so that it reports where it is
                with suppress(subprocess.TimeoutExpired):
                    child.wait(1)
                break
        return "".join(self.printed["stdout"]), "".join(self.printed["stderr"]), stopped

    def _take(self, stream: str, text: str) -> None:
        for part in re.split(f"({MARK})", text):
            file = self.exchange / f"facts{self.pictures}"
            if not (part == MARK and stream == "stdout" and file.exists()):
                self.printed[stream].append(part)
                self.count += len(part)
                self.listener.write(stream, part)
                continue
            self.pictures += 1
            facts = Facts(file)
            if facts.first_line:
                self.listener.step(facts)
            else:
                picture = facts.picture()
                is_mid_line = not "".join(["\n", *self.printed["stdout"]]).endswith("\n")
                self.printed["stdout"].append(("\n" if is_mid_line else "") + picture.text + "\n")
                self.listener.show(picture)

    def _limit_met(
        self, child: subprocess.Popen[bytes], usage: psutil.Process, seconds: float
    ) -> str:
        if self.count > MOST_OUTPUT:
            for parts in self.printed.values():  # a counter that rewrites its line may run on
                parts[:] = [without_overwritten("".join(parts))]
            self.count = sum(len(parts[0]) for parts in self.printed.values())
            if self.count > 0.9 * MOST_OUTPUT:
                size = MOST_OUTPUT // 2**20
                return f"the program was stopped after printing {size} MB. Does a loop never end?"
        if child.returncode is not None:
            return ""
        if self.timeout and seconds > self.timeout:
            after = f"{self.timeout:g} s, its timeout"
            return f"the program was stopped after {after}. Does a loop never end?"
        with suppress(psutil.Error):
            if usage.memory_info().rss > self.most_memory:
                return (
                    f"the program was stopped at its memory limit, {self.most_memory / 2**30:.1f} "
                    "GB. Does something grow without end? TORCHBOOK_CPP_MEMORY sets the limit."
                )
        return ""
