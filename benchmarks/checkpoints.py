"""How fast checkpoints load and how much memory that takes, and what the library adds to a build.

Every load runs in a new process, with the file in the page cache. Needs Linux, and 2 GB of disk.
"""

import multiprocessing
import os
import re
import tempfile
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

import torchbook as tb

REPEATS = 3
FILES = [("100 MB", 25, 1_000_000), ("1 GB", 250, 1_000_000), ("100 MB", 2000, 12_500)]
WRITERS: dict[str, Callable[..., None]] = {
    ".pt": torch.save,
    ".safetensors": safetensors.torch.save_file,
}

Measure = tuple[float, float]  # seconds, and peak bytes above an idle process


def in_child(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def write_files(paths: list[Path], tensors: int, values: int) -> None:
    torch.manual_seed(0)
    state = {f"layer{index}.weight": torch.rand(values) for index in range(tensors)}
    for path in paths:
        WRITERS.get(path.suffix, tb.save_state)(state, path)
    os.sync()


def cpp(way: str, path: Path) -> Measure:
    job = torch.tensor(list(os.fsencode(f"{way}\n{path}")), dtype=torch.uint8)
    source = Path(__file__).with_suffix(".cpp").read_text()
    seconds, peak = tb.cpp.run(source, {"job": job}, ["result"]).tensors["result"].tolist()
    return seconds, peak


def status_bytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024


def timed(load: Callable[[Path], object], path: Path) -> Measure:
    idle, start = status_bytes("VmRSS"), time.perf_counter()
    state = load(path)
    seconds = time.perf_counter() - start
    del state
    return seconds, status_bytes("VmHWM") - idle


def python(load: Callable[[Path], object], path: Path) -> Measure:
    return in_child(timed, load, path)


def safetensors_copied(path: Path) -> object:
    """`load_file` alone only maps the file, and reads nothing until a value is used."""
    return {name: tensor.clone() for name, tensor in safetensors.torch.load_file(path).items()}


def best_of_each(cases: dict[str, Callable[[], Measure]]) -> dict[str, Measure]:
    """The least time and the most memory. The cases take turns, so that noise falls on all."""
    rounds = [{name: case() for name, case in cases.items()} for _ in range(REPEATS)]
    return {n: (min(r[n][0] for r in rounds), max(r[n][1] for r in rounds)) for n in cases}


def binary_table(folder: Path) -> None:
    pt, safe = folder / "state.pt", folder / "state.safetensors"
    cases: dict[str, Callable[[], Measure]] = {
        "One plain read": partial(cpp, "read", pt),
        "One read into huge pages": partial(cpp, "huge_read", pt),
        "C++ `load_state`, `.pt`": partial(cpp, "load_state", pt),
        "C++ `load_state`, safetensors": partial(cpp, "load_state", safe),
        "`torch::pickle_load`": partial(cpp, "pickle_load", pt),
        "`torch.load`": partial(python, torch.load, pt),
        "Python's safetensors, then `clone`": partial(python, safetensors_copied, safe),
        "`tb.load_state`, `.pt`": partial(python, tb.load_state, pt),
        "`tb.load_state`, safetensors": partial(python, tb.load_state, safe),
    }
    print("| File | Reader | Seconds | Time / plain read | Time / `torch.load` | Peak / file |")
    print("|---|---|---:|---:|---:|---:|")
    for label, tensors, values in FILES:
        in_child(write_files, [pt, safe], tensors, values)
        results, size = best_of_each(cases), pt.stat().st_size
        for name, (seconds, peak) in results.items():
            ratio = seconds / results["One plain read"][0]
            to_peer = seconds / results["`torch.load`"][0]
            row = f"{name} | {seconds:.3f} | {ratio:.2f} | {to_peer:.2f} | {peak / size:.2f}"
            print(f"| {label}, {tensors:,} tensors | {row} |")


def json_table(folder: Path) -> None:
    path = folder / "state.json"
    print("| JSON, one tensor | Reader | Seconds | ms per MB | Peak / file |")
    print("|---|---|---:|---:|---:|")
    for values in (250_000, 1_000_000, 4_000_000):
        in_child(write_files, [path], 1, values)
        size = path.stat().st_size
        results = {"C++": cpp("load_state", path), "Python": python(tb.load_state, path)}
        for name, (seconds, peak) in results.items():
            row = f"{seconds:.2f} | {seconds / size * 1e9:.1f} | {peak / size:.2f}"
            print(f"| {size / 1e6:.0f} MB | {name} `load_state` | {row} |")


def cell_seconds(source: str) -> Measure:
    edited = f'{source} std::cout << "{uuid.uuid4()}";'  # so that the cache cannot answer
    start = time.perf_counter()
    tb.cpp.run(edited)
    return time.perf_counter() - start, 0


def build_table(folder: Path) -> None:
    plain = "torch::nn::Linear model(2, 3); std::cout << model(torch::ones({2}));"
    path = f'R"({folder / "linear.pt"})"'
    using = (
        f"{plain} torchbook::save_state(torchbook::state_dict(*model), {path});"
        f"torchbook::load_state_dict(*model, torchbook::load_state({path}));"
    )
    cells = {"Without the library": plain, "Saving and loading": using}
    results = best_of_each({name: partial(cell_seconds, cell) for name, cell in cells.items()})
    print("| An edited cell | Build and run (s) | Time / without |")
    print("|---|---:|---:|")
    for name, (seconds, _) in results.items():
        print(f"| {name} | {seconds:.2f} | {seconds / results['Without the library'][0]:.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for table in (binary_table, json_table, build_table):
            table(Path(temporary))
            print()
