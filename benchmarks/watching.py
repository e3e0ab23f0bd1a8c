"""What `tb.watch` costs on a large model and a large buffer, beside one `deepcopy` of each."""

import copy
import resource
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from typing import Any

import torch
from cells import seconds
from torch import nn

import torchbook as tb

CASES: dict[str, Callable[[], Any]] = {
    "a model of 1 GB": lambda: nn.Sequential(*(nn.Linear(2000, 2000) for _ in range(63))),
    "a buffer of 100,000 tensors": lambda: deque(torch.rand(64) for _ in range(100_000)),
}


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def watched(thing: Any) -> None:
    with tb.watch(thing=thing):
        pass


def measure(case: str, action: str) -> None:
    watched(nn.Linear(1, 1))  # the imports
    thing, run = CASES[case](), watched if action == "watch" else copy.deepcopy
    before = peak_megabytes()
    print(seconds(lambda: run(thing)), peak_megabytes() - before)


def main() -> None:
    print("\n| `watch` on | seconds | / `deepcopy` | MB more | MB more for `deepcopy` |")
    print("|---|---:|---:|---:|---:|")
    for case in CASES:  # each in a new process, since a peak never falls
        (ours, more), (peer, peers) = (
            map(float, subprocess.check_output([sys.executable, __file__, case, action]).split())
            for action in ("watch", "deepcopy")
        )
        print(f"| {case} | {ours:.1f} | {ours / peer:.1f} | {more:.0f} | {peers:.0f} |", flush=True)


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
