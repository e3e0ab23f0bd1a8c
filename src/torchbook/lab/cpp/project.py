"""`--project`: a cell as a CMake project, which builds outside the notebook and prints the same."""

import io
import os
import re
import textwrap
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import torch
from IPython.core.error import UsageError

from ...support.files import replacing
from . import tensors
from .foundation import RUNTIME
from .probes import Addition
from .program import Piece, around_main, has_main

_CMAKE = """\
# With Torchbook's environment active:
#   export CMAKE_PREFIX_PATH="$(python -c 'import torchbook; print(torchbook.__path__[0])')"
#   cmake -S . -B build
#   cmake --build build && build/app
cmake_minimum_required(VERSION 3.25)
project(app CXX)

find_package(torchbook 0.1 REQUIRED)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE torchbook::torchbook)
target_include_directories(app PRIVATE .)
target_compile_definitions(app PRIVATE INPUTS="${PROJECT_SOURCE_DIR}/inputs.pt")
"""


def write(folder: Path, cell: Piece, definitions: list[Piece], inputs: dict[str, Any]) -> None:
    """Write the files that are missing; or none, if any file there has other content."""
    values = {name: tensors.as_input(name, value) for name, value in inputs.items()}
    files = {
        Path(name): text.encode() for name, text in _sources(cell, definitions, values).items()
    }
    if values:
        torch.save(values, saved := io.BytesIO())
        files[Path("inputs.pt")] = saved.getvalue()
    try:
        for piece in (*definitions, cell):
            _add_headers(piece.text, Path(), files)
        files = {folder / name: data for name, data in files.items()}
        if other := [f for f, data in files.items() if f.exists() and f.read_bytes() != data]:
            raise UsageError(
                f"--project wrote nothing, as it would overwrite {', '.join(map(str, other))}. "
                "Name another folder, or delete what you no longer need."
            )
        for file in [file for file in files if not file.exists()]:
            file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(file) as draft:
                draft.write_bytes(files[file])
    except OSError as error:
        raise UsageError(f"--project {folder}: {error}") from None


def _sources(cell: Piece, used: list[Piece], inputs: dict[str, tensors.Input]) -> dict[str, str]:
    includes = re.findall(r"#include .*\n", (RUNTIME / "prelude.h").read_text("utf-8"))
    common = "// What every cell has without asking.\n#pragma once\n\n" + "".join(includes)
    files = {"CMakeLists.txt": _CMAKE, "common.h": common + "#include <torchbook/torchbook.h>\n"}
    above = ['#include "common.h"\n']

    def render(piece: Piece, additions: Sequence[Addition], hidden: Collection[int]) -> str:
        text = re.sub(r"(?m)^\0+\n|\0+ *", "", piece.edited(additions, hidden, "\0")).strip("\n")
        text = text + "\n" if text.strip() else ""
        if piece not in used:
            return text
        name = f"definitions/{piece.label.split()[-1]}.h"
        files[name] = f"#pragma once\n\n{''.join(above)}\n{text}"
        above.append(f'#include "{name}"\n')
        return above[-1]

    if has_main(cell.text):
        text = "".join(render(piece, (), ()) for piece in used) + "\n" + render(cell, (), ())
    else:
        reads = {name: Piece(f"-i {name}", _reading(name, value)) for name, value in inputs.items()}
        before, opening, body, closing = around_main(cell, used, reads, [], render)
        if not re.search(r'R"|\\\n', body):  # indenting would change a literal of several lines
            body = textwrap.indent(body, "  ")
        text = f"{before}\n{opening}{body}{closing}"
    if re.search("TORCHBOOK_SHOW|cell::Display", text + "".join(files.values())):
        files["display.h"] = (RUNTIME / "display.h").read_text("utf-8")
        files["common.h"] += '\n#include "display.h"\n'
    return files | {"main.cpp": above[0] + text}


def _reading(name: str, value: tensors.Input) -> str:
    kind = tensors.cpp_type(value)
    if isinstance(value, dict):
        return f'{kind} {name} = torchbook::load_state(INPUTS, "{name}");'
    return f'{kind} {name} = torchbook::Checkpoint(INPUTS).get<{kind}>("{name}");'


def _add_headers(text: str, beside: Path, files: dict[Path, bytes]) -> None:
    """Add the reader's own headers that `text` includes."""
    for name in re.findall(r'(?m)^\s*#\s*include\s*"(.+?)"', text):
        header = next((path for path in (beside / name, Path(name)) if path.is_file()), None)
        if header and not header.is_absolute():
            header, data = Path(os.path.normpath(header)), header.read_bytes()
            if header.parts[0] == ".." or files.get(header, data) != data:
                raise UsageError(
                    f"--project cannot copy {header}. Keep it inside the notebook's folder, "
                    "under a name other than common.h and display.h."
                )
            if header not in files:
                files[header] = data
                _add_headers(data.decode(errors="replace"), header.parent, files)
