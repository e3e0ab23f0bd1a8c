"""The one-off build that makes every later cell quick.

The prelude is torch's headers, parsed once: a header module for clang, or else a precompiled
header. With lld, the module's inline functions are compiled once too, so that a cell has almost
nothing to link. The host is the process in which a cell runs. It loads those functions, what -i,
-o and the pictures call, and Torchbook's library, which is built when a cell first needs it.
"""

import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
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
LINE_TABLES = ["-gdwarf-4", "-g1"]  # for a cell; g++ wants its prelude built with the same
_HOST = ("host.cpp", "failures.cpp")
_MODULE_HEADERS = ("torch/torch.h", "torch/script.h", "nlohmann/json.hpp")
# Without the second flag, Apple's clang ignores the first in C++.
_MODULES = ["-fmodules", "-fcxx-modules", "-fno-implicit-modules", "-fno-implicit-module-maps"]
# The module's inline functions are not optimized, and calling them would make JSON load ten times
# more slowly. With this flag of LLVM 17, an object gets optimized copies.
_OWN_INLINES = ["-mllvm", "-avail-extern-to-local"]
_OWN_INCLUDE = re.compile(r'\n#include (?:"(.+?)"|<(torchbook/.+?)>)')

Progress = Callable[[int, int, float], None]  # parts done, parts in all, seconds so far
Run = Callable[[Sequence[str]], str]  # runs a tool in the entry's folder, and returns what it said


@contextmanager
def print_progress(title: str) -> Iterator[Progress]:
    last = (-1, -1)

    def report(done: int, parts: int, seconds: float) -> None:
        nonlocal last
        if last != (last := (done, int(seconds // 15))):
            print(f"  {done} of {parts} parts built, {seconds:.0f} s", file=sys.stderr, flush=True)

    print(title, file=sys.stderr, flush=True)
    yield report


show_progress: Callable[[str], AbstractContextManager[Progress]] = print_progress


@dataclass(frozen=True)
class Prelude:
    entry: Path
    stamp: str  # changes if the entry is built again

    @property
    def is_module(self) -> bool:
        return (self.entry / "prelude.pcm").exists()

    @property
    def flags(self) -> list[str]:
        module = [*_MODULES, f"-fmodule-map-file={self.entry / 'prelude.modulemap'}"]
        module += [f"-fmodule-file={self.entry / 'prelude.pcm'}"]
        return ["-include", str(self.entry / "prelude.h"), *(module if self.is_module else ())]


@dataclass(frozen=True)
class Foundation:
    prelude: Prelude
    host: tuple[Path, ...]  # the program, and the libraries that it loads for every cell
    library: Path | None


@dataclass(frozen=True)
class _Step:
    """One entry of the cache. Its key covers its commands and all that they read of ours."""

    key: str
    build: Callable[..., object]  # takes a `Run`, the entry's folder, and those of the parts
    parts: Sequence["_Step"] = ()


def prepare(toolchain: Toolchain, cache: Cache, with_library: bool = True) -> Foundation:
    """Find the foundation in the cache, or build what is missing of it."""
    make = partial(_make, toolchain, cache)
    runtime = sorted(RUNTIME.glob("*.cpp"))
    host_step = _linked(toolchain, [s for s in runtime if s.name in _HOST], None)
    entry, host = make("reading torch's headers", [_prelude(toolchain), host_step])
    prelude = Prelude(entry, cache.stamp(entry))
    steps = [_inlines(toolchain, prelude)] if toolchain.lld and prelude.is_module else []
    steps.append(_linked(toolchain, [s for s in runtime if s.name not in _HOST], prelude))
    if with_library:
        steps.append(_linked(toolchain, sorted(INCLUDE.parent.glob("lib/**/*.cpp")), prelude))
    loaded = [next(entry.glob("*.so")) for entry in make("compiling the libraries", steps)]
    library = loaded.pop() if with_library else None
    return Foundation(prelude, (host / "host", *loaded), library)


def find_prelude(toolchain: Toolchain, cache: Cache) -> Prelude | None:
    entry = cache.find(_prelude(toolchain).key)
    return Prelude(entry, cache.stamp(entry)) if entry else None


def with_includes(source: Path) -> list[str]:
    """The text of one of our files, and of each of our headers that it includes."""
    texts: dict[Path, str] = {}
    pending = [source]
    while pending:
        file = pending.pop()
        if file not in texts:
            texts[file] = file.read_text("utf-8")
            for beside, public in _OWN_INCLUDE.findall("\n" + texts[file]):
                pending.append(file.parent / beside if beside else INCLUDE / public)
    return list(texts.values())


def _prelude(toolchain: Toolchain) -> _Step:
    text = (RUNTIME / "prelude.h").read_text("utf-8")
    # Named in the map, these headers resolve to the module wherever a program includes them.
    headers = ["prelude.h", *(str(toolchain.header(name)) for name in _MODULE_HEADERS)]
    paths = [re.sub(r'["\\]', r"\\\g<0>", header) for header in headers]
    named = "".join(f'  header "{path}"\n' for path in paths)
    module_map = f"module prelude [system] {{\n{named}  export *\n}}\n"
    module = [*toolchain.compile, *_MODULES, "-fmodule-name=prelude", "-Xclang", "-emit-module"]
    module += ["-Xclang", "-fmodules-codegen"] if toolchain.lld else []
    module += ["-x", "c++", "-o", "prelude.pcm", "-c"]
    header = [*toolchain.compile, *LINE_TABLES, "-x", "c++-header", "-o", "prelude.h.gch"]
    header += ["-fpch-instantiate-templates"] if toolchain.is_clang else []

    def build(run: Run, entry: Path) -> object:
        (entry / "prelude.h").write_text(text, "utf-8")
        (entry / "prelude.modulemap").write_text(module_map, "utf-8")
        try:
            if toolchain.is_clang:
                return run([*module, str(entry / "prelude.modulemap")])
        except CompileError as error:
            if re.search("Killed|No space left|quota exceeded", error.log):  # it may work next time
                raise
        return run([*header, "-c", str(entry / "prelude.h")])

    return _Step(key("prelude", toolchain.identity, text, module_map, *module, *header), build)


def _inlines(toolchain: Toolchain, prelude: Prelude) -> _Step:
    """A few inline functions use what libtorch does not export, which would stop the library from
    loading. The first link lists those symbols, and the second gives them an address."""
    module = str(prelude.entry / "prelude.pcm")
    compile = [*toolchain.compile, *_MODULES, "-c", module, "-o", "prelude.o"]
    link = [*toolchain.command, "-shared", "-Wl,-Bsymbolic", "prelude.o", "-o", "prelude.so"]
    link += toolchain.link_torch

    def build(run: Run, entry: Path) -> None:
        run(compile)
        log = run([*link, "-Wl,-z,defs,--warn-unresolved-symbols,--no-demangle"])
        missing = re.findall(r"undefined symbol: (\w+)", log)
        run([*link, *(f"-Wl,--defsym={name}=_end" for name in missing)])

    return _Step(key("inlines", prelude.stamp, *compile, *link), build)


def _object(toolchain: Toolchain, source: Path, prelude: Prelude | None) -> _Step:
    is_optimized = prelude is None or source.parent != RUNTIME  # the rest only carries reports
    command = [*toolchain.compile, *(["-O2"] if is_optimized else LINE_TABLES), "-o", "part.o"]
    # A precompiled header serves only the level of optimization that it was built with.
    if prelude and not is_optimized:
        command += prelude.flags
    elif prelude and prelude.is_module and (not toolchain.lld or toolchain.accepts(*_OWN_INLINES)):
        command += [*prelude.flags, *(_OWN_INLINES if toolchain.lld else ())]
    # The key leaves out where Torchbook is installed, so that several copies can share a cache.
    texts = [prelude.stamp if prelude else "", *with_includes(source)]
    return _Step(
        key("object", toolchain.identity, *command, *texts),
        lambda run, entry: run([*command, f"-I{INCLUDE}", "-c", str(source)]),
    )


def _linked(toolchain: Toolchain, sources: list[Path], prelude: Prelude | None) -> _Step:
    """A library for the host to load; or, without the prelude, the host itself."""
    if prelude:
        own_first = [] if toolchain.is_for_mac else ["-Wl,-Bsymbolic-functions"]
        flags = [*toolchain.shared, *own_first, "-o", "library.so"]
    else:
        torch_first = [] if toolchain.is_for_mac else ["-Wl,--no-as-needed"]
        flags = ["-rdynamic", *torch_first, "-ldl", "-o", "host"]
    flags += ["-pthread", *toolchain.link_torch]
    parts = [_object(toolchain, source, prelude) for source in sources]

    def build(run: Run, entry: Path, *built: Path) -> None:
        run([*toolchain.command, *(str(folder / "part.o") for folder in built), *flags])

    return _Step(key("host", *flags, *(part.key for part in parts)), build, parts)


def _make(toolchain: Toolchain, cache: Cache, doing: str, steps: list[_Step]) -> list[Path]:
    """Each step's entry. What is missing is built, two parts at a time."""
    found = {step.key: entry for step in steps if (entry := cache.find(step.key))}
    missing = [each for step in steps if step.key not in found for each in (*step.parts, step)]
    missing.sort(key=lambda step: bool(step.parts))
    stop, started = threading.Event(), time.monotonic()

    def waiting() -> None:
        if stop.is_set():
            raise CancelledError

    def get(step: _Step) -> Path:
        def build(entry: Path) -> None:
            step.build(partial(_run, toolchain, waiting, entry), entry, *parts)

        waiting()
        parts = [get(part) for part in step.parts]
        return cache.get(step.key, build, waiting)

    if missing:
        title = f"Preparing C++: {doing}. This happens once."
        with show_progress(title) as report, ThreadPoolExecutor(2) as pool:
            try:
                jobs = running = {pool.submit(get, step) for step in missing}
                while running:
                    done, running = wait(jobs, timeout=0.5, return_when=FIRST_EXCEPTION)
                    for job in done:
                        job.result()
                    report(len(done), len(jobs), time.monotonic() - started)
            finally:
                stop.set()
        stop.clear()
    return [found.get(step.key) or get(step) for step in steps]


def _run(
    toolchain: Toolchain, waiting: Callable[[], None], entry: Path, command: Sequence[str]
) -> str:
    status, log = process.complete(command, waiting, entry)
    if status:
        raise_if_disk_full(log, entry.parent)
        errors = [line for line in log.splitlines() if "error" in line] or [log[-500:]]
        raise CompileError(
            f"{toolchain.version} could not build Torchbook's C++ support: {errors[0][:500]}\n"
            "It needs C++20 (clang 16 or g++ 11, or later), 4 GB of memory and 1 GB of disk. "
            "CXX picks another compiler.",
            log,
        )
    return log
