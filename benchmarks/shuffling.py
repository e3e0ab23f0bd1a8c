"""EpochSampler against Python's DistributedSampler, and how audit_orders scales."""

import time
from pathlib import Path

import torch
from torch.utils.data import DistributedSampler

import torchbook as tb

SIZE = 10_000_000
REPEATS = 3


def python_epoch(replicas: int) -> tuple[float, int]:
    """Seconds for rank 0's epoch, and the sum of its indices."""
    start = time.perf_counter()
    sampler: DistributedSampler[int] = DistributedSampler(range(SIZE), replicas, 0)  # type: ignore[arg-type]
    sampler.set_epoch(1)
    checksum = sum(sampler)
    return time.perf_counter() - start, checksum


def cpp_epoch(replicas: int, batch_size: int) -> tuple[float, int]:
    source = Path(__file__).with_suffix(".cpp").read_text()
    job = torch.tensor([SIZE, replicas, batch_size])
    result = tb.cpp.run(source, {"job": job}, ["seconds", "checksum"]).tensors
    return float(result["seconds"]), int(result["checksum"])


def sampler_table() -> None:
    print(f"| One epoch of {SIZE:,} indices | C++ (s) | Python (s) | C++ / Python |")
    print("|---|---:|---:|---:|")
    for replicas, batch_size in [(1, 256), (8, 256)]:
        cpp, cpp_sum = min(cpp_epoch(replicas, batch_size) for _ in range(REPEATS))
        python, python_sum = min(python_epoch(replicas) for _ in range(REPEATS))
        if cpp_sum != python_sum:
            raise SystemExit("The two samplers gave different indices.")
        case = f"rank 0 of {replicas}, batches of {batch_size}"
        print(f"| {case} | {cpp:.2f} | {python:.2f} | {cpp / python:.2f} |")


def audit_table() -> None:
    print("| `audit_orders`, 4 ranks | Audit (s) | ns per index | Audit / `randperm` of the same |")
    print("|---|---:|---:|---:|")
    for epochs, size in [(4, 100_000), (4, 1_000_000), (4, SIZE), (400, 1000), (4000, 1000)]:
        start = time.perf_counter()
        orders = [torch.randperm(size).view(4, -1) for _ in range(epochs)]
        shuffled = time.perf_counter()
        report = tb.audit_orders(orders, size)
        audit = time.perf_counter() - shuffled
        if not report.ok:
            raise SystemExit(repr(report))
        print(
            f"| {epochs:,} epochs of {size:,} | {audit:.2f} | {audit / epochs / size * 1e9:.0f} "
            f"| {audit / (shuffled - start):.1f} |"
        )


if __name__ == "__main__":
    torch.manual_seed(0)
    tb.audit_orders([[[0]]], 1)  # imports it
    sampler_table()
    print()
    audit_table()
