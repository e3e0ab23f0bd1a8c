"""Runs torchrun safely on a machine that others share: loopback, a free port, a time limit."""

import itertools
import os
import signal
import socket
import subprocess
import sys
import tempfile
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
    interface = next(name for _, name in socket.if_nameindex() if name in ("lo", "lo0"))
    environment = os.environ | {"GLOO_SOCKET_IFNAME": interface, "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as logs:
        options = [f"--nproc-per-node={ranks}", f"--shutdown-timeout={GRACE}", f"--log-dir={logs}"]
        job = [str(Path(script).resolve()), *map(str, arguments)]
        with subprocess.Popen(
            [sys.executable, "-P", __file__, str(round(timeout)), *options, *job],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        ) as agent:
            try:
                printed, complaints = agent.communicate()
            except BaseException:  # such as an interrupted cell
                agent.terminate()  # not kill: only torchrun knows where its ranks are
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


def _ranks_own_words(complaints: str) -> str:
    """What the ranks wrote, without torchrun's long account of their exit."""
    own = itertools.takewhile(lambda line: "/elastic/" not in line, complaints.splitlines())
    return "\n".join(own).strip() or complaints


def _be_torchrun(timeout: int, arguments: list[str]) -> None:
    """The agent's process. It keeps the time itself, so that the limit outlives a dead kernel."""
    import torch.distributed.run

    # torchrun's own store would listen on every interface. If one is already open on its port
    # in this process, it uses that instead.
    listener = socket.create_server((LOOPBACK, 0))
    port = listener.getsockname()[1]
    store = torch.distributed.TCPStore(
        LOOPBACK, port, is_master=True, multi_tenant=True, master_listen_fd=listener.detach()
    )
    expired = False

    def stop(*_: object) -> None:
        nonlocal expired
        expired = True
        signal.raise_signal(signal.SIGTERM)  # on which torchrun stops its ranks

    signal.signal(signal.SIGALRM, stop)
    signal.alarm(timeout)
    try:
        address = [f"--master-addr={LOOPBACK}", f"--master-port={store.port}"]
        torch.distributed.run.main([*address, *arguments])
    finally:
        if expired:
            sys.exit(TIMED_OUT)


if __name__ == "__main__":
    _be_torchrun(int(sys.argv[1]), sys.argv[2:])
