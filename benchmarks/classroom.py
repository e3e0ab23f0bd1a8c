"""A class of kernels that each run their own edit of a C++ cell, all at once, on a cold cache."""

import argparse
import asyncio
import os
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path

import psutil

from torchbook.workbook.marking.kernel import Kernel

PATIENCE = 1800  # seconds
RESERVE = 2**30  # bytes: with less memory free than this, the benchmark gives up
SET_UP = """
import torch
import torchbook.lab.cpp.cache
%load_ext torchbook

def noting(cache, entry, build, original=torchbook.lab.cpp.cache.Cache._build):
    with open("builds.txt", "a") as log:
        print(entry.name, file=log)
    return original(cache, entry, build)

torchbook.lab.cpp.cache.Cache._build = noting
x = torch.arange(6.0).view(2, 3)
"""
CELL = """%%cpp -i x -o weight
torch::nn::Linear layer(3, 1);  // {edit}
torch::nn::init::zeros_(layer->weight);
torch::optim::SGD optimizer(layer->parameters(), {rate});
layer(x).sum().backward();
optimizer.step();
auto weight = layer->weight.detach();
"""


async def run(kernel: Kernel, source: str) -> None:
    if raised := await kernel.run(source, PATIENCE):
        raise RuntimeError(raised)


async def arrive(kernel: Kernel, door: asyncio.Semaphore) -> None:
    async with door:
        await kernel.start()
        await run(kernel, SET_UP)


async def edit(kernel: Kernel, rate: int) -> float:
    """Seconds until the result, which differs for each learner, has come back and is right."""
    start = time.perf_counter()
    await run(kernel, CELL.format(edit=uuid.uuid4(), rate=rate))
    await run(kernel, f"assert weight.equal(-{rate} * x.sum(0, keepdim=True)), weight\ndel weight")
    return time.perf_counter() - start


def memory() -> float:
    """MB in the kernels and all that they have started, without the files that they share."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            pages = process.memory_info()
            total += pages.rss - pages.shared
    return total / 1e6


async def watched(work: Awaitable[list[float]], interval: float) -> tuple[list[float], float]:
    """The work's result, and the most memory seen meanwhile."""
    task, peak = asyncio.ensure_future(work), 0.0
    while not task.done():
        if psutil.virtual_memory().available < RESERVE:
            raise MemoryError("this machine is running out of memory. Try fewer --kernels.")
        peak = max(peak, memory())
        await asyncio.wait([task], timeout=interval)
    return task.result(), peak


async def measure(kernels: list[Kernel], folder: Path) -> None:
    size, door = len(kernels), asyncio.Semaphore(4)
    await asyncio.gather(*(arrive(kernel, door) for kernel in kernels))
    idle, rounds = memory(), {}
    for name in ("first edit", "second edit"):
        print(f"{size} kernels, {name}", file=sys.stderr)
        together = asyncio.gather(*(edit(k, rate) for rate, k in enumerate(kernels, 1)))
        rounds[name] = await watched(together, 0.5)
    await asyncio.sleep(size)  # each kernel starts a host after its cell
    alone = await edit(kernels[0], 1)
    # A class's peaks need not coincide, and a busy machine is seldom sampled: look closely at one.
    resting = memory()
    _, most = await watched(asyncio.gather(*(edit(k, 1) for k in kernels[:1])), 0.02)

    builds = Counter((folder / "builds.txt").read_text().split())
    assert set(builds.values()) == {1}, f"built more than once: {builds.most_common(3)}"
    one_off = [name for name in builds if not name.startswith("cell-")]
    print(f"\n{size} kernels on {os.cpu_count()} cores. Every result was right.")
    print(f"The one-off build made {len(one_off)} parts, none of them twice.\n")
    print("| case | longest wait | times one kernel alone | most memory | for each learner |")
    print("|---|---|---|---|---|")
    print(f"| idle, with torch imported | | | {idle:.0f} MB | {idle / size:.0f} MB |")
    for name, (waits, peak) in rounds.items():
        wait = f"{max(waits):.1f} s | {max(waits) / alone:.1f}"
        print(f"| {name}, all at once | {wait} | {peak:.0f} MB | {peak / size:.0f} MB |")
    print(f"| one kernel alone | {alone:.1f} s | 1 | | {most - resting * (1 - 1 / size):.0f} MB |")


async def main(size: int, cache: Path | None, folder: Path) -> None:
    os.environ["TORCHBOOK_CACHE"] = str((cache or folder / "cache").absolute())
    kernels = [Kernel(folder, folder) for _ in range(size)]
    try:
        await measure(kernels, folder)
    finally:
        await asyncio.gather(*(kernel.stop() for kernel in kernels))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", type=int, default=30)
    parser.add_argument("--cache", type=Path, help="use this cache, and not an empty one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="torchbook-") as scratch:
        asyncio.run(main(options.kernels, options.cache, Path(scratch)))
