"""Starts a job's ranks as torchrun does, but on loopback only, on a free port, with a time limit.

torchrun itself listens on every interface, and on Windows asks for a store that torch lacks there.
"""

import os
import runpy
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

LOOPBACK = "127.0.0.1"


def torchrun(script: str | Path, *arguments: object, ranks: int = 2, timeout: int = 120) -> None:
    """Do what `torchrun --nproc-per-node=RANKS SCRIPT ARGUMENTS` does, and print the output.

    Raises if a rank fails or time runs out. Every rank has ended by the time this returns.
    """
    if not Path(script).is_file():
        raise FileNotFoundError(f"{script}: no such file. Run the cell that writes it first.")
    if timeout < 1 or ranks < 1:
        raise ValueError(f"timeout and ranks: expected at least 1, found {timeout} and {ranks}.")
    deadline = time.monotonic() + timeout
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        logs = [(Path(folder, f"{rank}.out"), Path(folder, f"{rank}.err")) for rank in range(ranks)]
        command = [sys.executable, "-uP", __file__, folder, Path(script).resolve(), *arguments]
        with ExitStack() as stack:
            started = []
            for rank, (out, err) in enumerate(logs):
                process = subprocess.Popen(
                    list(map(str, command)),
                    env=os.environ | _settings(rank, ranks),
                    stdin=subprocess.PIPE,
                    stdout=stack.enter_context(out.open("wb")),
                    stderr=stack.enter_context(err.open("wb")),
                )
                started.append(stack.enter_context(process))
                stack.callback(process.kill)  # also when the cell is interrupted
            while None in (codes := [process.poll() for process in started]) and not any(codes):
                if time.monotonic() > deadline:
                    break
                time.sleep(0.05)
        texts = [[log.read_text("utf-8", "replace") for log in pair] for pair in logs]
    print("".join(out for out, _ in texts), end="")
    if any(codes):
        complaints = [err.strip() for (_, err), code in zip(texts, codes, strict=True) if code]
        raise RuntimeError("\n".join([f"{script}: a rank failed.", *complaints]))
    if None in codes:
        raise TimeoutError(
            f"{script}: still running after {timeout} s, so its ranks were stopped. Does every "
            "rank make the same collective calls? On a slow machine, pass a larger timeout."
        )


def _settings(rank: int, ranks: int) -> dict[str, str]:
    """A rank's environment variables. Gloo wants the loopback interface by its name."""
    interface = {"darwin": "lo0", "win32": "Loopback Pseudo-Interface 1"}.get(sys.platform, "lo")
    return {
        **dict.fromkeys(["RANK", "LOCAL_RANK"], str(rank)),
        **dict.fromkeys(["WORLD_SIZE", "LOCAL_WORLD_SIZE"], str(ranks)),
        "MASTER_ADDR": LOOPBACK,
        "GLOO_SOCKET_IFNAME": interface,
        "USE_LIBUV": "0",  # the store that torch has on every system
        "OMP_NUM_THREADS": "1",
        "PYTHONIOENCODING": "utf-8",
    }


def _be_a_rank(folder: Path, script: str, arguments: list[str]) -> None:
    from torch.distributed import TCPStore

    lifeline = os.dup(0)  # it closes if the notebook's kernel dies
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def end_with_the_kernel() -> None:
        os.read(lifeline, 1)
        os._exit(1)

    threading.Thread(target=end_with_the_kernel, daemon=True).start()
    if os.environ["RANK"] == "0":
        # The store that `init_process_group` opens would listen on every interface. If one is
        # already open on its port in this process, it uses that instead.
        listener = socket.create_server((LOOPBACK, 0))
        port = listener.getsockname()[1]
        store = TCPStore(
            LOOPBACK,
            port,
            is_master=True,
            multi_tenant=True,
            master_listen_fd=listener.detach(),
            use_libuv=False,
        )
        (folder / f"{store.port}.port").touch()
    while not (announced := list(folder.glob("*.port"))):
        time.sleep(0.05)
    os.environ["MASTER_PORT"] = announced[0].stem
    sys.argv = [script, *arguments]
    sys.path.insert(0, str(Path(script).parent))
    runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    _be_a_rank(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
