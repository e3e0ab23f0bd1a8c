"""Compile one program into a shared object for the host to open."""

import os
import re
import sys
from functools import partial
from pathlib import Path

from . import foundation, process
from .cache import Cache, key
from .errors import CompileError, first_error, own_warnings, raise_if_disk_full
from .foundation import Foundation
from .program import Program
from .toolchain import INCLUDE, Toolchain

_LINKER_SCRIPT = foundation.RUNTIME / "cell.ld"
_STALE = re.compile(r"error: .*prelude\.(pcm|h\.gch)\b")
# The three that are left out would be noise in a short experiment.
_WARNINGS = ["-Wall", "-Wno-sign-compare", "-Wno-unused-function", "-Wno-unused-local-typedefs"]


def build(program: Program, toolchain: Toolchain, cache: Cache, base: Foundation) -> Path:
    try:
        return _cached(program, toolchain, cache, base)
    except CompileError as error:
        if not _STALE.search(error.log):
            raise
    # A system header has changed under the prelude, though the compiler and torch have not.
    cache.discard(base.prelude)
    return _cached(program, toolchain, cache, foundation.prepare(toolchain, cache))


def warnings(built: Path, program: Program) -> list[str]:
    """What the compiler said of the learner's lines when it built that file."""
    return own_warnings(built.with_name("log").read_text("utf-8"), program)


def _cached(program: Program, toolchain: Toolchain, cache: Cache, base: Foundation) -> Path:
    flags = ["-shared", *toolchain.linker, *foundation.LINE_TABLES, *_WARNINGS]
    if toolchain.is_clang:
        flags += ["-ferror-limit=1", "-fno-caret-diagnostics", "-ftemplate-backtrace-limit=0"]
    else:
        flags += ["-fmax-errors=1", "-fno-diagnostics-show-caret", "-ftemplate-backtrace-limit=0"]
    if sys.platform == "darwin":
        flags += ["-undefined", "dynamic_lookup"]
    else:
        flags += ["-T", str(_LINKER_SCRIPT)]
    folder = os.getcwd() if re.search(r'#\s*include\s*"', program.text) else ""
    headers = foundation.with_includes(INCLUDE / "torchbook" / "torchbook.h")
    headers += foundation.with_includes(foundation.RUNTIME / "torchbook_cell.h")
    recipe = [file.read_text("utf-8") for file in (Path(__file__), _LINKER_SCRIPT)]  # the flags
    name = key("cell", program.text, folder, base.prelude.name, *recipe, *headers)
    flags += base.prelude_flags if program.uses_torch else []
    flags += ["-Wl,--gc-sections"] if toolchain.lld else []
    flags += ["-isystem", str(INCLUDE), "-isystem", str(foundation.RUNTIME), "-iquote", "."]
    command = [*toolchain.compile, *flags]
    return cache.get(name, partial(_compile, program, command, base.prelude)) / "cell.so"


def _compile(program: Program, command: list[str], prelude: Path, entry: Path) -> list[Path]:
    source, depfile = entry / "cell.cpp", entry / "cell.d"
    source.write_text(program.text, "utf-8")
    files = ["-MMD", "-MF", str(depfile), "-MT", "cell", str(source), "-o", str(entry / "cell.so")]
    status, log = process.complete([*command, *files], lambda: None)
    if "undefined hidden symbol" in log:  # the prelude's library cannot export those
        status, log = process.complete([*command, str(prelude / "prelude.o"), *files], lambda: None)
    if status:
        raise_if_disk_full(log, entry.parent)
        raise CompileError(first_error(log, program), log)
    (entry / "log").write_text(log, "utf-8")
    words = re.findall(r"(?:\\ |\S)+", depfile.read_text("utf-8").replace("\\\n", " "))[1:]
    read = [Path(re.sub(r"\\([ #])|\$(\$)", r"\1\2", word)) for word in words]
    return [file for file in read if file.is_file() and file.parent not in (entry, prelude)]
