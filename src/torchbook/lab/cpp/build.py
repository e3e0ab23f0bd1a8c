"""Compile one program into a shared object for the host to open."""

import os
import re
from functools import partial
from pathlib import Path

from . import foundation, process
from .cache import Cache, key
from .errors import CompileError, first_error, own_warnings, raise_if_disk_full
from .foundation import RUNTIME, Foundation
from .program import Program
from .toolchain import INCLUDE, Toolchain

SEARCHED = ["-isystem", str(INCLUDE), "-isystem", str(RUNTIME), "-iquote", "."]
_LINKER_SCRIPT = RUNTIME / "cell.ld"
# The three that are left out would be noise in a short experiment.
_WARNINGS = ["-Wall", "-Wno-sign-compare", "-Wno-unused-function", "-Wno-unused-local-typedefs"]


def build(program: Program, toolchain: Toolchain, cache: Cache, base: Foundation) -> Path:
    flags = [*toolchain.shared, *toolchain.linker, *foundation.LINE_TABLES, *_WARNINGS]
    if toolchain.is_clang:
        flags += ["-ferror-limit=1", "-fno-caret-diagnostics", "-ftemplate-backtrace-limit=0"]
    else:
        flags += ["-fmax-errors=1", "-fno-diagnostics-show-caret", "-ftemplate-backtrace-limit=0"]
    flags += base.prelude.flags if program.uses_torch else []
    flags += ["-Wl,--gc-sections"] if toolchain.lld else []
    command = [*toolchain.compile, *flags]
    folder = os.getcwd() if re.search(r'#\s*include\s*"', program.text) else ""
    ours = [_LINKER_SCRIPT, RUNTIME / "torchbook_cell.h"]
    ours += [INCLUDE / "torchbook" / "torchbook.h"] if program.uses_library else []
    texts = [text for file in ours for text in foundation.with_includes(file)]
    name = key("cell", program.text, folder, base.prelude.stamp, *command, *texts)
    command += [*SEARCHED, *([] if toolchain.is_for_mac else ["-T", str(_LINKER_SCRIPT)])]
    return cache.get(name, partial(_compile, program, command, base)) / "cell.so"


def warnings(built: Path, program: Program) -> list[str]:
    """What the compiler said of the learner's lines when it built that file."""
    return own_warnings(built.with_name("log").read_text("utf-8"), program)


def _compile(program: Program, command: list[str], base: Foundation, entry: Path) -> list[Path]:
    source, depfile = entry / "cell.cpp", entry / "cell.d"
    source.write_text(program.text, "utf-8")
    files = ["-MMD", "-MF", str(depfile), "-MT", "cell", str(source), "-o", str(entry / "cell.so")]
    status, log = process.complete([*command, *files])
    if "undefined hidden symbol" in log:  # the library of inline functions cannot export those
        status, log = process.complete([*command, str(base.host[1].with_suffix(".o")), *files])
    if status:
        raise_if_disk_full(log, entry.parent)
        raise CompileError(first_error(log, program), log)
    (entry / "log").write_text(log, "utf-8")
    words = re.findall(r"(?:\\ |\S)+", depfile.read_text("utf-8").replace("\\\n", " "))[1:]
    read = [Path(re.sub(r"\\([ #])|\$(\$)", r"\1\2", word)) for word in words]
    return [f for f in read if f.is_file() and f.parent not in (entry, base.prelude.entry)]
