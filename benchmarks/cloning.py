"""soft_update against hand-written loops, clone against deepcopy, and how compare scales."""

import copy
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn

import torchbook as tb

TAU = 0.005
NETWORKS = {"tiny": (32, 3, 1000), "25 million": (1000, 25, 2)}  # width, depth, calls per timing


def network(width: int, depth: int) -> nn.Module:
    return nn.Sequential(*(nn.Linear(width, width) for _ in range(depth)))


def fastest(*actions: Callable[[], object], calls: int = 1, rounds: int = 9) -> list[float]:
    """Seconds per call. The actions take turns, so that a busy moment hits them all alike."""
    best = [float("inf")] * len(actions)
    for _ in range(rounds):
        for index, action in enumerate(actions):
            start = time.perf_counter()
            for _ in range(calls):
                action()
            best[index] = min(best[index], (time.perf_counter() - start) / calls)
    return best


def python_updates(target: nn.Module, source: nn.Module, calls: int) -> list[float]:
    def multiply_add() -> None:
        for old, new in zip(
            target.state_dict().values(), source.state_dict().values(), strict=True
        ):
            old.mul_(1 - TAU).add_(new, alpha=TAU)

    def lerp() -> None:
        for old, new in zip(
            target.state_dict().values(), source.state_dict().values(), strict=True
        ):
            old.lerp_(new, TAU)

    return fastest(lambda: tb.soft_update(target, source, TAU), multiply_add, lerp, calls=calls)


def update_table() -> None:
    print("| `soft_update` | Time (µs) | / a loop of `mul_` and `add_` | / a loop of `lerp_` |")
    print("|---|---:|---:|---:|")
    program = Path(__file__).with_suffix(".cpp").read_text()
    for name, (width, depth, calls) in NETWORKS.items():
        job = {"job": torch.tensor([width, depth, calls])}
        times = {
            "Python": python_updates(network(width, depth), network(width, depth), calls),
            "C++": tb.cpp.run(program, job, ["seconds"]).tensors["seconds"].tolist(),
        }
        for language, (ours, multiply_add, lerp) in times.items():
            ratios = f"{ours / multiply_add:.2f} | {ours / lerp:.2f}"
            print(f"| {language}, {name} | {ours * 1e6:,.0f} | {ratios} |")


def scaling_row(tensors: int) -> str:
    model = network(4, tensors // 2)
    twin = tb.clone(model)
    actions = lambda: tb.compare(model, twin), lambda: tb.clone(model), lambda: copy.deepcopy(model)
    compare, clone, deepcopy = fastest(*actions, rounds=3)
    each = compare / tensors * 1e6
    return f"| {tensors:,} | {compare:.2f} | {each:.0f} | {clone / deepcopy:.1f} |"


def peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def memory_line() -> str:
    """Must run first: it reads the growth of the process's high-water mark."""
    tb.compare(network(300, 1), network(300, 1))  # loads the code
    a, b = network(5000, 1), network(5000, 1)
    before = peak_bytes()
    tb.compare(a, b)
    extra = peak_bytes() - before
    return f"`compare` on two differing weights of 100 MB takes {extra / 1e6:.0f} MB more."


if __name__ == "__main__":
    torch.manual_seed(0)
    memory = memory_line()
    update_table()
    print("\n| Tensors | `compare` (s) | µs per tensor | `clone` / `deepcopy` |")
    print("|---:|---:|---:|---:|")
    print(scaling_row(1_000), scaling_row(10_000), sep="\n")
    print("\n" + memory)
