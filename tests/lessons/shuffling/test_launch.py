import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from torchbook.lessons.shuffling.launch import torchrun

# Each rank leaves its process id in the folder that it is given.
SIGN_IN = """
import os, signal, sys, time
from pathlib import Path
rank = int(os.environ["RANK"])
Path(sys.argv[1], f"{rank}.pid").write_text(str(os.getpid()))
"""
# Rank 0 lists the addresses that it listens on, as Linux spells them.
MEET = """
import torch, torch.distributed as dist
dist.init_process_group("gloo")
total = torch.tensor(rank + 1)
dist.all_reduce(total)
Path(sys.argv[1], f"{rank}.total").write_text(str(total.item()))
if rank == 0 and sys.platform == "linux":
    fds = list(Path("/proc/self/fd").iterdir())
    owned = {fd.resolve().name for fd in fds}
    tables = Path("/proc/net").glob("tcp*")
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    listening = [row for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in owned]
    hosts = {row[1].split(":")[0] for row in listening}
    Path(sys.argv[1], "hosts").write_text(" ".join(hosts))
dist.barrier()
dist.destroy_process_group()
"""


def launch(folder, body, **options):
    folder.mkdir(exist_ok=True)
    script = folder / "a job.py"
    script.write_text(SIGN_IN + body)
    torchrun(script, folder, **options)


def assert_both_ranks_ended(folder):
    pids = [int(path.read_text()) for path in folder.glob("*.pid")]
    assert len(pids) == 2
    for pid in pids:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_two_jobs_share_a_machine_on_loopback(tmp_path):
    folders = [tmp_path / "first", tmp_path / "second"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda folder: launch(folder, MEET), folders))
    for folder in folders:
        assert [path.read_text() for path in folder.glob("*.total")] == ["3", "3"]
        assert_both_ranks_ended(folder)
        if sys.platform == "linux":
            assert (folder / "hosts").read_text() == "0100007F"


def test_a_failing_rank_stops_the_other_and_is_quoted(tmp_path):
    body = """
while len(list(Path(sys.argv[1]).glob("*.pid"))) < 2:
    time.sleep(0.05)
time.sleep(0.2)
1 / rank
time.sleep(600)
"""
    with pytest.raises(RuntimeError, match="ZeroDivisionError: division by zero$"):
        launch(tmp_path, body)
    assert_both_ranks_ended(tmp_path)


def test_the_time_limit_ends_even_ranks_that_ignore_a_request(tmp_path, monkeypatch):
    def clock():  # the time is up once both ranks have signed in
        return 4 * sum(bool(path.read_text()) for path in tmp_path.glob("*.pid"))

    monkeypatch.setattr(time, "monotonic", clock)
    with pytest.raises(TimeoutError, match="after 6 s"):
        launch(
            tmp_path, "signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(600)", timeout=6
        )
    assert_both_ranks_ended(tmp_path)


def test_a_missing_script():
    with pytest.raises(FileNotFoundError, match="Run the cell that writes it"):
        torchrun(Path("absent.py"))


def test_an_interrupted_cell_ends_its_ranks(tmp_path, monkeypatch):
    sleep = time.sleep

    def interrupted(seconds):
        if sum(bool(path.read_text()) for path in tmp_path.glob("*.pid")) == 2:
            monkeypatch.undo()
            raise KeyboardInterrupt
        sleep(seconds)

    monkeypatch.setattr(time, "sleep", interrupted)
    with pytest.raises(KeyboardInterrupt):
        launch(tmp_path, "time.sleep(600)", timeout=600)
    assert_both_ranks_ended(tmp_path)


def test_the_lesson_imports_and_starts_workers_with_no_fork_server_as_on_windows():
    program = """
import multiprocessing, signal
multiprocessing.get_all_start_methods = lambda: ["spawn"]
del signal.SIGALRM, signal.alarm
from torchbook.lessons.shuffling import launch, widgets, workers
print(workers.context.get_start_method(), workers.read_streams([workers.Stream(2)], 1, 9))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "spawn [[[0, 1]]]\n"
