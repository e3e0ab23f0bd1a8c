"""Run one program: start the host, build meanwhile, and watch until it ends."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from . import foundation, process, tensors, toolchain
from .build import build
from .cache import Cache
from .errors import CompileError, RunError, Threw, ending, exception_message
from .program import Piece, assemble

MOST_OUTPUT = 2**22  # characters
Echo = Callable[[str, str], None]  # "stdout" or "stderr", and the text


@dataclass(frozen=True)
class Result:
    stdout: str
    stderr: str
    tensors: dict[str, torch.Tensor]


def run(
    source: str,
    inputs: Mapping[str, Any] | None = None,
    outputs: Iterable[str] = (),
    timeout: float | None = 60,
) -> Result:
    """Build and run a whole program, or bare statements, in the current directory.

    In bare statements each input is a `torch::Tensor` of that name, and each output is read from
    the variable of that name. `timeout` limits the run, not the build. Raises `CompileError` or
    `RunError`.
    """
    if not isinstance(source, str):
        raise TypeError(f"source: expected C++ as a string, found {type(source).__name__}")
    names = [outputs] if isinstance(outputs, str) else outputs
    return execute(Piece("cell", source.removeprefix("\ufeff")), (), inputs, names, timeout)


def execute(
    cell: Piece,
    definitions: Sequence[Piece] = (),
    inputs: Mapping[str, Any] | None = None,
    outputs: Iterable[str] = (),
    timeout: float | None = 60,
    echo: Echo = lambda stream, text: None,
    cwd: Path | None = None,
) -> Result:
    if timeout is not None and not timeout > 0:
        raise ValueError(f"timeout: expected a positive number of seconds, found {timeout!r}")
    values = {name: tensors.as_input(name, value) for name, value in (inputs or {}).items()}
    wanted = list(dict.fromkeys(outputs))
    program = assemble(cell, definitions, list(values), wanted)
    tools, cache = toolchain.find(), Cache.configured()
    base = foundation.prepare(tools, cache)
    with tempfile.TemporaryDirectory(prefix="torchbook-") as folder:
        exchange = Path(folder)
        # The host reads from this pipe which file to run, and ends itself if the pipe closes.
        theirs, ours = os.pipe()
        with (
            open(theirs, "rb"),
            open(ours, "wb", buffering=0) as control,
            process.child(
                [str(base.host), str(theirs), folder], pass_fds=[theirs], cwd=cwd
            ) as child,
        ):
            for index, tensor in enumerate(values.values()):
                tensors.write(tensor, exchange / f"input{index}")
            # While this builds, the host is loading libtorch, which takes about as long.
            control.write(os.fsencode(build(program, tools, cache, base)) + b"\0")
            stdout, stderr, stopped = _watch(child, timeout, echo)
        if (exchange / "unloadable").exists():
            raise CompileError((exchange / "unloadable").read_text("utf-8", "replace"))
        if (exchange / "threw").exists() and not stopped:
            what = (exchange / "threw").read_text("utf-8", "replace")
            raise Threw(exception_message(what), stdout, stderr)
        if stopped or child.returncode:
            raise RunError(stopped or ending(child.returncode), stdout, stderr)
        files = {name: exchange / f"output{index}" for index, name in enumerate(wanted)}
        for name, file in files.items():
            if not file.exists():
                raise RunError(f"the program returned before {name!r} was read", stdout, stderr)
        return Result(stdout, stderr, {name: tensors.read(file) for name, file in files.items()})


def _watch(
    child: subprocess.Popen[bytes], timeout: float | None, echo: Echo
) -> tuple[str, str, str]:
    """The program's stdout and stderr, and the reason if it has to be stopped."""
    printed: dict[str, list[str]] = {"stdout": [], "stderr": []}
    started, count, stopped = time.monotonic(), 0, ""
    for stream, text in process.output(child):
        printed[stream].append(text)
        echo(stream, text)
        count += len(text)
        if count > MOST_OUTPUT:
            stopped = f"the program was stopped after printing {MOST_OUTPUT // 2**20} MB"
        elif timeout and time.monotonic() - started > timeout and child.returncode is None:
            stopped = f"the program was stopped after {timeout:g} s, its timeout"
        if stopped:
            stopped += ". Does a loop never end?"
            break
    return "".join(printed["stdout"]), "".join(printed["stderr"]), stopped
