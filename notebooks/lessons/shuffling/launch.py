"""Runs torchrun safely on a machine that others share: loopback, a free port, a time limit."""

import itertools
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

LOOPBACK = "127.0.0.1"
GRACE = 3  # seconds between asking a rank to stop and killing it
TIMED_OUT = 124


def torchrun(script: str | Path, *arguments: object, ranks: int = 2, timeout: int = 120) -> None:
    """Run `torchrun --nproc-per-node=RANKS SCRIPT ARGUMENTS` and print what the ranks print.

    Raises if a rank fails or time runs out. Every rank has ended by the time this returns.
    """
    if not Path(script).is_file():
        raise FileNotFoundError(f"{script}: no such file. Run the cell that writes it first.")
    if timeout < 1:
        raise ValueError(f"timeout: expected at least 1 second, found {timeout}.")
    environment = os.environ | _settings(sys.platform)
    theirs, ours = os.pipe()  # the agent stops its ranks when this closes
    with tempfile.TemporaryDirectory() as logs, open(theirs, "rb"), open(ours, "wb") as lifeline:
        options = [f"--nproc-per-node={ranks}", f"--shutdown-timeout={GRACE}", f"--log-dir={logs}"]
        job = [str(Path(script).resolve()), *map(str, arguments)]
        with subprocess.Popen(
            [sys.executable, "-P", __file__, str(round(timeout)), *options, *job],
            env=environment,
            stdin=theirs,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        ) as agent:
            try:
                printed, complaints = agent.communicate()
            except BaseException:  # such as an interrupted cell
                lifeline.close()  # not kill: only torchrun knows where its ranks are
                agent.communicate()
                raise
    print(printed, end="")
    if agent.returncode == TIMED_OUT:
        raise TimeoutError(
            f"{script}: still running after {timeout} s, so its ranks were stopped. Does every "
            "rank make the same collective calls? On a slow machine, pass a larger timeout."
        )
    if agent.returncode:
        raise RuntimeError(f"{script}: a rank failed.\n{_ranks_own_words(complaints)}")


def _settings(platform: str) -> dict[str, str]:
    """The job's environment variables. Gloo wants the loopback interface by its name."""
    interface = {"darwin": "lo0", "win32": "Loopback Pseudo-Interface 1"}.get(platform, "lo")
    settings = {"GLOO_SOCKET_IFNAME": interface, "OMP_NUM_THREADS": "1"}
    if platform == "win32":
        settings["USE_LIBUV"] = "0"  # torch's store is built without libuv there
    return settings


def _ranks_own_words(complaints: str) -> str:
    """What the ranks wrote, without torchrun's long account of their exit."""
    own = itertools.takewhile(lambda line: "/elastic/" not in line, complaints.splitlines())
    return "\n".join(own).strip() or complaints


def _be_torchrun(timeout: int, arguments: list[str]) -> None:
    """The agent's process. It stops its ranks when time runs out, or its standard input closes."""
    import torch.distributed.run

    # torchrun's own store would listen on every interface. If one is already open on its port
    # in this process, it uses that instead.
    listener = socket.create_server((LOOPBACK, 0))
    port = listener.getsockname()[1]
    store = torch.distributed.TCPStore(
        LOOPBACK,
        port,
        is_master=True,
        multi_tenant=True,
        master_listen_fd=listener.detach(),
        use_libuv=os.environ.get("USE_LIBUV") != "0",
    )
    expired, lifeline = threading.Event(), os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # for the ranks

    def stop_when_closed() -> None:
        os.read(lifeline, 1)
        signal.raise_signal(signal.SIGTERM)  # on which torchrun stops its ranks

    def stop_in_time() -> None:
        time.sleep(timeout)
        expired.set()
        signal.raise_signal(signal.SIGTERM)

    for watch in (stop_when_closed, stop_in_time):
        threading.Thread(target=watch, daemon=True).start()
    try:
        address = [f"--master-addr={LOOPBACK}", f"--master-port={store.port}"]
        torch.distributed.run.main([*address, *arguments])
    finally:
        if expired.is_set():
            sys.exit(TIMED_OUT)


if __name__ == "__main__":
    _be_torchrun(int(sys.argv[1]), sys.argv[2:])
