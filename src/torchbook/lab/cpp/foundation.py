"""The one-off build that makes every later cell quick.

The prelude is torch's headers, parsed once: a header module for clang, a precompiled header for
g++. With lld, the module's inline functions are compiled once too, into a library that the host
loads, so that a cell has almost nothing to link.

The host is the process in which a cell runs, with Torchbook's own library linked in.
"""

import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import process
from .cache import Cache, key
from .errors import CompileError, raise_if_disk_full
from .toolchain import INCLUDE, Toolchain

RUNTIME = Path(__file__).parent / "runtime"
_LIBRARY = INCLUDE.parent / "lib"
_MODULE_HEADERS = ("torch/torch.h", "torch/script.h", "nlohmann/json.hpp")
_MODULES = ["-fmodules", "-fno-implicit-modules", "-fno-implicit-module-maps"]
LINE_TABLES = ["-gdwarf-4", "-g1"]  # for a cell; g++ wants its prelude built with the same
_OWN_INCLUDE = re.compile(r'^#include (?:"(.+?)"|<(torchbook/.+?)>)', re.MULTILINE)

Progress = Callable[[int, int, float], None]  # steps done, steps in all, seconds so far
Waiting = Callable[[], None]
PREPARING = "Preparing C++. This happens once, and takes a minute or two"


@contextmanager
def print_progress() -> Iterator[Progress]:
    last = (-1, -1)

    def report(done: int, steps: int, seconds: float) -> None:
        nonlocal last
        if last != (last := (done, int(seconds // 15))):
            print(f"  {done} of {steps} parts built, {seconds:.0f} s", file=sys.stderr, flush=True)

    print(f"{PREPARING}.", file=sys.stderr, flush=True)
    yield report


show_progress: Callable[[], AbstractContextManager[Progress]] = print_progress


@dataclass(frozen=True)
class Foundation:
    prelude: Path
    prelude_flags: list[str]
    host: tuple[Path, ...]  # the program, and any library for it to load


def prepare(toolchain: Toolchain, cache: Cache) -> Foundation:
    """Find the prelude and the host in the cache, or build them."""
    sources = [*sorted(_LIBRARY.rglob("*.cpp")), *sorted(RUNTIME.glob("*.cpp"))]
    identity = (toolchain.identity, Path(__file__).read_text("utf-8"))  # this file has the flags
    objects = {key("object", *identity, *with_includes(s)): s for s in sources}
    prelude_key = key("prelude", *identity, *with_includes(RUNTIME / "prelude.h"))
    host_key = key("host", *objects)
    prelude, host = cache.find(prelude_key), cache.find(host_key)
    if prelude is None or host is None:
        steps = {prelude_key: partial(_build_prelude, toolchain)}
        if host is None:
            steps |= {k: partial(_build_object, toolchain, s) for k, s in objects.items()}
        prelude, *built = _build_together(cache, steps)
        host = host or cache.get(host_key, partial(_link_host, toolchain, built))
    flags = ["-include", str(prelude / "prelude.h")]
    if toolchain.is_clang:
        flags += [*_MODULES, f"-fmodule-map-file={prelude / 'prelude.modulemap'}"]
        flags += [f"-fmodule-file={prelude / 'prelude.pcm'}"]
    return Foundation(prelude, flags, (host / "host", *prelude.glob("prelude.so")))


def with_includes(source: Path) -> list[str]:
    """The text of one of our files, and of each of our headers that it includes."""
    texts: dict[Path, str] = {}
    pending = [source]
    while pending:
        file = pending.pop()
        if file not in texts:
            texts[file] = file.read_text("utf-8")
            for beside, public in _OWN_INCLUDE.findall(texts[file]):
                pending.append(file.parent / beside if beside else INCLUDE / public)
    return list(texts.values())


def _build_together(cache: Cache, steps: dict[str, partial[None]]) -> list[Path]:
    stop, started = threading.Event(), time.monotonic()

    def waiting() -> None:
        if stop.is_set():
            raise CancelledError

    with show_progress() as report, ThreadPoolExecutor(2) as pool:
        try:
            jobs = [
                pool.submit(cache.get, k, partial(b, waiting), waiting) for k, b in steps.items()
            ]
            while True:
                done, running = wait(jobs, timeout=0.5, return_when=FIRST_EXCEPTION)
                for job in done:
                    job.result()
                report(len(done), len(jobs), time.monotonic() - started)
                if not running:
                    return [job.result() for job in jobs]
        finally:
            stop.set()


def _build_prelude(toolchain: Toolchain, waiting: Waiting, entry: Path) -> None:
    headers = [toolchain.header(name) for name in _MODULE_HEADERS]
    prelude = entry / "prelude.h"
    prelude.write_bytes((RUNTIME / "prelude.h").read_bytes())
    if not toolchain.is_clang:
        command = [*LINE_TABLES, "-x", "c++-header", str(prelude), "-o", f"{prelude}.gch"]
    else:
        # Named in the map, these headers resolve to the module wherever a program includes them.
        paths = [re.sub(r'["\\]', r"\\\g<0>", str(header)) for header in ["prelude.h", *headers]]
        named = "".join(f'  header "{path}"\n' for path in paths)
        module_map = entry / "prelude.modulemap"
        module_map.write_text(f"module prelude [system] {{\n{named}  export *\n}}\n", "utf-8")
        command = [*_MODULES, "-fmodule-name=prelude", "-Xclang", "-emit-module", "-x", "c++"]
        if toolchain.lld:
            command += ["-Xclang", "-fmodules-codegen"]
        command += ["-c", str(module_map), "-o", str(entry / "prelude.pcm")]
    _run(toolchain, [*toolchain.compile, *command], waiting)
    if toolchain.lld:
        command = [*_MODULES, "-c", str(entry / "prelude.pcm"), "-o", str(entry / "prelude.o")]
        _run(toolchain, [*toolchain.compile, *command], waiting)
        _link_prelude(toolchain, waiting, entry)


def _link_prelude(toolchain: Toolchain, waiting: Waiting, entry: Path) -> None:
    """A few inline functions use what libtorch does not export, which would stop the library from
    loading. The first link lists those symbols, and the second gives them an address."""
    link = [*toolchain.compile, "-shared", "-Wl,-Bsymbolic", str(entry / "prelude.o")]
    link += toolchain.link_torch
    listing = "-Wl,-z,defs,--warn-unresolved-symbols,--no-demangle"
    output = ["-o", str(entry / "prelude.so")]
    _, log = process.complete([*link, listing, *output], waiting)
    missing = [f"-Wl,--defsym={name}=_end" for name in re.findall(r"undefined symbol: (\w+)", log)]
    _run(toolchain, [*link, *missing, *output], waiting)


def _build_object(toolchain: Toolchain, source: Path, waiting: Waiting, entry: Path) -> None:
    # What only carries a cell's reports to Python gains nothing from optimization.
    level = "-O0" if source.name == "facts.cpp" else "-O2"
    command = [level, f"-I{INCLUDE}", "-c", str(source), "-o", str(entry / "part.o")]
    _run(toolchain, [*toolchain.compile, *command], waiting)


def _link_host(toolchain: Toolchain, objects: list[Path], entry: Path) -> None:
    parts = [str(folder / "part.o") for folder in objects]
    command = [*parts, "-rdynamic", *toolchain.link_torch, "-ldl", "-o", str(entry / "host")]
    _run(toolchain, [*toolchain.command, "-pthread", *command], lambda: None)


def _run(toolchain: Toolchain, command: list[str], waiting: Waiting) -> None:
    status, log = process.complete(command, waiting)
    if status:
        raise_if_disk_full(log, Path(command[-1]).parent.parent)
        errors = [line for line in log.splitlines() if "error" in line] or [log[-500:]]
        raise CompileError(
            f"{toolchain.version} could not build Torchbook's C++ support: {errors[0][:500]}\n"
            "It needs C++20 (clang 16 or g++ 12, or later), 4 GB of memory and 1 GB of disk. "
            "CXX picks another compiler.",
            log,
        )
