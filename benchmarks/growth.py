"""Does time grow with the work? Each helper is timed at a usual size, and at ten times that.

`python benchmarks/growth.py WORD` times only the rows that have WORD in their name.
"""

import contextlib
import gc
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import nn

import torchbook as tb

LAYERS, ITEMS, EPOCHS = 100, 100_000, 100  # the usual sizes
REPEATS = 3
TOO_STEEP = 20  # times as long, for ten times the work
X = torch.ones(4, 8)
Job = Callable[[], Any]


class Residual(nn.Sequential):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for layer in self:
            x = x + 0.01 * layer(x)
        return x


def network(scale: int, is_flat: bool) -> nn.Module:
    torch.manual_seed(0)
    model = Residual(*(nn.Linear(8, 8) for _ in range(LAYERS * scale)))
    if is_flat:  # every parameter becomes a view of one block
        vector = nn.utils.parameters_to_vector(model.parameters()).detach()
        nn.utils.vector_to_parameters(vector, model.parameters())
    return model


def watched(model: nn.Module, target: nn.Module) -> None:
    with tb.watch(model=model, target=target), torch.no_grad():
        for parameter in model.parameters():
            parameter.mul_(0.99)


def model_jobs(scale: int, is_flat: bool, folder: Path) -> dict[str, Job]:
    model, target = network(scale, is_flat), network(scale, is_flat)
    optimizer = torch.optim.Adam(model.parameters())
    recording = tb.activations(model, X)
    jobs: dict[str, Job] = {
        "clone": partial(tb.clone, model),
        "soft_update": partial(tb.soft_update, target, model, 0.1),
        "compare": partial(tb.compare, model, target),
        "audit": partial(tb.audit, model, X, optimizer=optimizer),
        "audit, with no gradient": partial(tb.audit, model, X, loss=lambda y: y.round().sum()),
        "activations": partial(tb.activations, model, X),
        "compare_activations": partial(tb.compare_activations, recording, recording),
        "show": lambda: repr(tb.show(model=model, target=target)),
        "watch": partial(watched, model, target),
    }
    for suffix in ("pt", "safetensors", "json"):
        path = folder / f"{scale}{is_flat}.{suffix}"
        tb.save_state(model, path)
        jobs[f"save_state, .{suffix}"] = partial(tb.save_state, model, path)
        jobs[f"load_state, .{suffix}"] = partial(tb.load_state, path)
    case = "layers in one block" if is_flat else "layers"
    return {f"{name}: {LAYERS} {case}": job for name, job in jobs.items()}


def all_jobs(scale: int, folder: Path) -> dict[str, Job]:
    def orders(epochs: int, size: int) -> Job:
        shuffles = [torch.randperm(size).view(4, -1) for _ in range(epochs)]
        return partial(tb.audit_orders, shuffles, size)

    values = torch.rand(ITEMS * scale)
    return {
        **model_jobs(scale, False, folder),
        **model_jobs(scale, True, folder),
        f"audit_orders: {ITEMS:,} items": orders(4, ITEMS * scale),
        f"audit_orders: {EPOCHS} epochs": orders(EPOCHS * scale, 1000),
        f"relation: {ITEMS:,} elements": partial(tb.relation, values[::2], values[1::2]),
        f"NonNegativeParameter: {ITEMS:,} elements": lambda: tb.NonNegativeParameter(values)(),
        f"TanhParameter: {ITEMS:,} elements": lambda: tb.TanhParameter(values)(),
    }


def seconds(job: Job) -> float:
    times = []
    for _ in range(REPEATS):
        gc.collect()
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def cpp_seconds(scale: int) -> dict[str, float]:
    source = Path(__file__).with_suffix(".cpp").read_text()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        result = tb.cpp.run(source, {"layers": torch.tensor(LAYERS * scale)}, ["times"])
    times: Any = result.tensors["times"]
    return {f"C++ {name}: {LAYERS} layers in one block": float(t) for name, t in times.items()}


def main(word: str = "") -> None:
    torch.set_num_threads(1)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        usual, larger = all_jobs(1, Path(folder)), all_jobs(10, Path(folder))
        gc.freeze()  # so that no row pays for the objects of the others
        rows += [
            (name, seconds(usual[name]), seconds(larger[name])) for name in usual if word in name
        ]
    if word in "C++":
        few, many = cpp_seconds(1), cpp_seconds(10)
        rows += [(name, few[name], many[name]) for name in few]
    print("| Helper: usual size | Usual (ms) | Ten times (ms) | Ratio |\n|---|---:|---:|---:|")
    for name, small, large in rows:
        print(f"| {name} | {small * 1e3:.1f} | {large * 1e3:.1f} | {large / small:.1f} |")
    if steep := [name for name, small, large in rows if large > TOO_STEEP * small]:
        raise SystemExit(f"Over {TOO_STEEP} times as long: {'; '.join(steep)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
