"""A kernel for code that may do anything: it is watched, and leaves nothing behind."""

import asyncio
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode, v4

_MARK = "TORCHBOOK_KERNEL"  # in the environment of a kernel, and so of all that it starts
# A Unix socket's path has 103 bytes on a Mac, and a DataLoader adds 34 to the temporary folder's.
_LONGEST_SOCKET_FOLDER = 69


class Lost(Exception):
    """The kernel died, or had to be stopped. The message completes "The cell ..."."""


class _Client(NotebookClient):
    def process_message(self, msg: dict[str, Any], cell: NotebookNode, cell_index: int) -> None:
        """Keep no output: there may be no end to it, and marks never depend on it."""
        if msg["msg_type"] == "status":
            super().process_message(msg, cell, cell_index)


class Kernel:
    """Runs this Python, whatever kernel a notebook asks for. `private` takes its own files."""

    def __init__(self, cwd: Path, private: Path) -> None:
        self.cwd, self.folder = cwd, Path(tempfile.mkdtemp(dir=private))
        self.started = time.time()
        self.reply: dict[str, Any] = {}
        self.is_short = len(os.fsencode(private)) <= _LONGEST_SOCKET_FOLDER
        local = os.name == "posix" and self.is_short
        self.manager = AsyncKernelManager(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=str(self.folder / "kernel.json"),
            **({"transport": "ipc", "ip": str(self.folder / "k")} if local else {}),
        )
        self.client = _Client(
            v4.new_notebook(cells=[v4.new_code_cell()]),
            km=self.manager,
            extra_arguments=["--InteractiveShellApp.ignore_cwd=True"],
            allow_errors=True,
            record_timing=False,
            startup_timeout=300,
            on_cell_executed=lambda execute_reply, **_: self.reply.update(execute_reply),
        )

    async def start(self) -> None:
        folder = str(self.folder)
        environment = {"OMP_NUM_THREADS": "1", **os.environ}
        environment |= {_MARK: folder, "IPYTHONDIR": folder, "PYTHONSAFEPATH": "1"}
        if self.is_short:
            environment["TMPDIR"] = str(self.folder.parent)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.client.reset_execution_trackers()
        await self.client.async_start_new_kernel(cwd=str(self.cwd), env=environment, **quiet)
        await self.client.async_start_new_kernel_client()

    async def run(self, source: str, seconds: int) -> str:
        """Run one cell. Return the exception that it raised, in words, or else nothing."""
        self.client.timeout = seconds
        self.reply.clear()
        try:
            await self.client.async_execute_cell(v4.new_code_cell(source), 0)
        except CellTimeoutError:
            raise Lost(f"was stopped after {seconds} s. Does a loop never end?") from None
        except DeadKernelError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError from None  # nbclient takes Ctrl-C for a dead kernel
            raise Lost("killed the kernel.") from None
        content = self.reply.get("content", {})
        return f"{content['ename']}: {content['evalue']}"[:600] if "ename" in content else ""

    async def stop(self) -> None:
        self._kill_descendants()
        if self.client.kc:
            self.client.kc.stop_channels()
        if self.manager.has_kernel:
            await self.manager.shutdown_kernel(now=True)

    def _kill_descendants(self) -> None:
        """By their mark, since one that has left the kernel's session has no other tie to it."""
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                is_new = process.create_time() > self.started - 60
                if is_new and process.environ().get(_MARK) == str(self.folder):
                    process.kill()
