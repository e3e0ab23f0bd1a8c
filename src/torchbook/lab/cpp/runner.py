"""Run one program: build it, hand it to a host, and watch until it ends."""

import re
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from . import failures, foundation, hosts, tensors, toolchain
from .build import build, warnings
from .cache import Cache
from .errors import CompileError, Interrupted, RunError, own_warnings, raise_if_disk_full
from .program import Piece, Program, assemble
from .watching import Listener, Watch

_STALE = re.compile(r"error: .*prelude\.(pcm|h\.gch)\b")


@dataclass(frozen=True)
class Result:
    stdout: str
    stderr: str
    tensors: dict[str, Any]  # each output: a tensor, a dict of tensors or a number
    warnings: Sequence[str] = ()  # the compiler's


def run(
    source: str,
    inputs: Mapping[str, Any] | None = None,
    outputs: Iterable[str] = (),
    timeout: float | None = 60,
) -> Result:
    """Build and run a whole program, or bare statements, in the current directory.

    In bare statements each input is a variable of that name: a `torchbook::State` for a module or
    a state dict, a `std::string` for a string or a path, and else a `torch::Tensor`. Each output is
    read from the variable of that name. `timeout` limits the run, not the build.
    Raises `CompileError` or `RunError`.
    """
    if not isinstance(source, str):
        raise TypeError(f"source: expected C++ as a string, found {type(source).__name__}")
    names = [outputs] if isinstance(outputs, str) else outputs
    return execute(Piece("cell", source.removeprefix("\ufeff")), (), inputs, names, timeout)


def prepare() -> None:
    """Do all of the one-off build now. A cell by itself waits only for the parts that it needs."""
    foundation.prepare(toolchain.find(), Cache.configured())


def execute(
    cell: Piece,
    definitions: Sequence[Piece] = (),
    inputs: Mapping[str, Any] | None = None,
    outputs: Iterable[str] = (),
    timeout: float | None = 60,
    listener: Listener | None = None,
    cwd: Path | None = None,
    steps: bool = False,
) -> Result:
    if timeout is not None and not timeout > 0:
        raise ValueError(f"timeout: expected a positive number of seconds, found {timeout!r}")
    values = {name: tensors.as_input(name, value) for name, value in (inputs or {}).items()}
    wanted = list(dict.fromkeys(outputs))
    types = {name: tensors.cpp_type(value) for name, value in values.items()}
    program = assemble(cell, definitions, types, wanted, steps)
    tools, cache = toolchain.find(), Cache.configured()
    try:
        with tempfile.TemporaryDirectory(prefix="torchbook-") as folder:
            watch = Watch(Path(folder), timeout, listener or Listener())
            attempt = partial(_run, program, values.values(), wanted, watch, tools, cache, cwd)
            try:
                return attempt()
            except CompileError as error:
                old = _STALE.search(error.log) and foundation.find_prelude(tools, cache)
                if not old:
                    raise
            cache.discard(old.entry)  # a system header has changed under it
            return attempt()
    except OSError as error:
        raise_if_disk_full(str(error), cache.folder)
        raise


def _run(
    program: Program,
    inputs: Iterable[tensors.Input],
    outputs: list[str],
    watch: Watch,
    tools: toolchain.Toolchain,
    cache: Cache,
    cwd: Path | None,
) -> Result:
    exchange, report = watch.exchange, watch.exchange / "failure"
    base = foundation.prepare(tools, cache, program.uses_library)
    with hosts.take(base.host) as host:
        for index, value in enumerate(inputs):
            tensors.write(value, exchange / f"input{index}")
        try:
            built = build(program, tools, cache, base)
        except CompileError as error:
            watch.listener.warn(own_warnings(error.log, program))
            raise
        host.start(base.library, built, exchange, cwd)
        warned = warnings(built, program)
        watch.listener.warn(warned)
        try:
            stdout, stderr, stopped = watch.until_end(host.child)
        except KeyboardInterrupt:
            host.child.send_signal(signal.SIGABRT)  # so that it reports where it is
            with suppress(subprocess.TimeoutExpired):
                host.child.wait(1)
            said = failures.explain(report, built, program, 0, "the program was stopped")
            raise Interrupted(f"Interrupted: {said}") from None
    status = host.child.returncode
    if stopped or status:
        failure = failures.explain(report, built, program, status, stopped)
        if isinstance(failure, RunError):
            failure.stdout, failure.stderr = stdout, stderr
        raise failure
    files = {name: exchange / f"output{index}" for index, name in enumerate(outputs)}
    for name, file in files.items():
        if not file.exists():
            raise RunError(f"the program returned before {name!r} was read", stdout, stderr)
    return Result(stdout, stderr, {n: tensors.read(file) for n, file in files.items()}, warned)
