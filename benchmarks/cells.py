"""From edit to output in a C++ cell, beside a plain build and `load_inline`."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unittest import mock

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from torch.utils.cpp_extension import load_inline

from torchbook import cpp
from torchbook.lab.cpp import runner, toolchain
from torchbook.lab.cpp.build import build
from torchbook.lab.cpp.cache import Cache
from torchbook.lab.cpp.completion import Cursor
from torchbook.lab.cpp.foundation import RUNTIME, prepare
from torchbook.lab.cpp.program import Program
from torchbook.workbook import book
from torchbook.workbook.preparing import exercise_in

STEP = Path(__file__).with_name("training_step.cpp")
ONE_LINE = "std::cout << torch::ones(2);"
WITH_LIBRARY = "torchbook::state_dict(*torch::nn::Linear(2, 1)).size()"
USUAL_HEADERS = "torch/torch.h filesystem fstream iomanip iostream numeric random set thread"


def seconds(action: Callable[[], object], runs: int = 1) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def edited(source: str) -> str:
    return f"{source}\n// {uuid.uuid4()}\n"


def plain_program(source: Path, folder: Path) -> None:
    tools, program = toolchain.find(), folder / "program"
    subprocess.run([*tools.compile, source, *tools.link_torch, "-o", program], check=True)
    subprocess.run([program], check=True, stdout=subprocess.DEVNULL)


def inline_step(folder: Path) -> None:
    opening = "void step() { pybind11::gil_scoped_release for_autograd;"
    source = STEP.read_text().replace("int main() {", opening).replace("std::cout", "// ")
    load_inline("step", source, functions=["step"], build_directory=str(folder)).step()


def book_cells(folder: Path) -> Iterator[tuple[str, Program]]:
    """Each program that the book's C++ cells build. An exercise counts as its solution."""
    shell = InteractiveShell.instance()
    for path in book.notebooks():
        for cell in book.read(path).cells:
            if cell.cell_type == "code":
                exercise = exercise_in(cell)
                spy = mock.patch.object(runner, "build", wraps=build)
                with spy as built, contextlib.chdir(folder), capture_output():
                    shell.run_cell(exercise.cell(exercise.solution) if exercise else cell.source)
                if built.called and cell.source.startswith("%%cpp"):
                    yield f"{path.stem}, cell {cell.execution_count}", built.call_args.args[0]


def cell_build(program: Program) -> None:
    tools, cache = toolchain.find(), Cache.configured()
    build(Program(edited(program.text), program.pieces), tools, cache, prepare(tools, cache))


def plain_build(program: Program, folder: Path) -> None:
    headers = USUAL_HEADERS.split() + ["torch/script.h"] * ("jit::" in program.text)
    headers += ["nlohmann/json.hpp"] * ("nlohmann" in program.text)
    source, tools = folder / "cell.cpp", toolchain.find()
    source.write_text("".join(f"#include <{name}>\n" for name in headers) + program.text)
    flags = [f"-I{toolchain.INCLUDE}", f"-I{RUNTIME}", "-w", "-shared", *tools.linker]
    subprocess.run([*tools.compile, *flags, source, "-o", folder / "cell.so"], check=True)


def row(case: str, ours: float, peer_name: str, peer: float) -> None:
    print(f"| {case} | {ours:.2f} s | {peer_name}, {peer:.2f} s | {peer / ours:.1f} |", flush=True)


def first_cell(source: str, cache: Path) -> float:
    """In a new process and from an empty cache, without the time that Python's imports take."""
    script = "import sys, time, torchbook.lab.cpp as cpp; start = time.perf_counter(); "
    script += "cpp.run(sys.argv[1]); print(time.perf_counter() - start)"
    settings = {**os.environ, "TORCHBOOK_CACHE": str(cache)}
    return float(subprocess.check_output([sys.executable, "-c", script, source], env=settings))


def first_cells(folder: Path) -> None:
    source = folder / "line.cpp"
    source.write_text(f"#include <torch/torch.h>\nint main() {{ {ONE_LINE} }}\n")
    plain = seconds(partial(plain_program, source, folder), runs=3)
    print("| from an empty cache | wait | times a plain build of one line |\n|---|---|---|")
    print(f"| a plain build and run | {plain:.0f} s | 1 |")
    for case, cell in {"the first cell": ONE_LINE, "with all of the library": WITH_LIBRARY}.items():
        ours = first_cell(cell, folder / case)
        print(f"| {case} | {ours:.0f} s | {ours / plain:.2f} |", flush=True)
    print()


def after_a_pause(source: Callable[[], str], runs: int) -> float:
    """A reader takes at least half a second between two cells."""
    times = []
    for _ in range(runs + 1):
        time.sleep(0.5)
        times.append(seconds(partial(cpp.run, source())))
    return statistics.median(times[1:])


def main(folder: Path) -> None:
    print(f"\nC++ cells, with {toolchain.find().version}\n")
    first_cells(folder)
    print("| case | Torchbook | peer | times faster |\n|---|---|---|---|")
    step, plain_step = STEP.read_text(), partial(plain_program, STEP, folder)
    ours, unchanged = after_a_pause(partial(edited, step), 9), after_a_pause(lambda: step, 9)
    row("an edited cell", ours, "plain build and run", seconds(plain_step))
    with mock.patch.dict(os.environ, CXX="g++"):
        row("an edited cell", ours, "`load_inline`", seconds(partial(inline_step, folder)))
        plain = seconds(plain_step)
    row("an edited cell", ours, "plain g++ build and run", plain)
    row("an unchanged cell", unchanged, "plain g++ build and run", plain)
    with mock.patch.dict(os.environ, CXX="g++"):
        fallback = after_a_pause(partial(edited, step), 3)
    row("an edited cell with `CXX=g++`", fallback, "plain g++ build and run", plain)
    for typed in ("torch::ones(2).", "torch::nn::", "torch::randn(", "auto total = 1; to"):
        code = f"%%cpp\n{typed}"
        tab = seconds(Cursor(code, len(code), len("%%cpp\n"), "", {}).complete, runs=9)
        row(f"Tab after `{typed}`", tab, "an edited cell", ours)
    builds = [(seconds(partial(cell_build, p)), name, p) for name, p in book_cells(folder)]
    _, name, slowest = max(builds, key=lambda found: found[0])
    ours = seconds(partial(cell_build, slowest), runs=3)
    plain = seconds(partial(plain_build, slowest, folder))
    row(f"the slowest of {len(builds)} cells ({name}), build only", ours, "plain build", plain)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
