"""The one-off build for an arm64 Mac, made here by ziglang. Nothing that it builds is run."""

import importlib.util
import re
import shlex
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from lab.cpp.samples import ORDINARY

from torchbook.lab.cpp import foundation, toolchain
from torchbook.lab.cpp.build import build
from torchbook.lab.cpp.cache import Cache
from torchbook.lab.cpp.program import Piece, assemble

TARGET = "aarch64-macos.14.0"
ARM64_MACH_O = bytes.fromhex("cffaedfe0c000001")
# `zig c++` knows the Mac's headers and libraries, but not modules. So its plain clang compiles.
COMPILER = """#!/bin/sh
case " $* " in
  *" -c "*) exec {zig} clang --driver-mode=g++ {flags} "$@" -O0 ;;
  *" -MMD "*) exec {zig} clang --driver-mode=g++ {flags} "$@" -c ;;
  *) exec {zig} c++ -target {target} "$@" ;;
esac
"""


def macs_torch(folder):
    wheel = "torch==2.13.0 --platform macosx_14_0_arm64 --python-version 3.12 --only-binary :all:"
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", folder]
    subprocess.run([*pip, *wheel.split()], check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as archive:
        wanted = [n for n in archive.namelist() if n.startswith(("torch/include/", "torch/lib/"))]
        archive.extractall(folder, wanted)
    return folder / "torch"


def cross_compiler(folder):
    zig = Path(importlib.util.find_spec("ziglang").origin).with_name("zig")
    (folder / "empty.cpp").write_text(f"// {folder}")  # zig says nothing of a file that it has seen
    ask = [zig, "c++", "-target", TARGET, "-v", "-c", "empty.cpp"]
    said = subprocess.run(ask, cwd=folder, capture_output=True, text=True, check=True).stderr
    flags = ["--target=arm64-apple-macosx14.0", "-nostdinc"]
    flags += re.findall(r"-isystem \S+|-D _LIBC\S+", said)
    script = COMPILER.format(zig=shlex.quote(str(zig)), flags=" ".join(flags), target=TARGET)
    (folder / "c++").write_text(script)
    (folder / "c++").chmod(0o755)
    return str(folder / "c++")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="ziglang is installed only on Linux")
def test_the_host_and_the_library_compile_and_link_for_a_mac(tmp_path):
    torch, own = macs_torch(tmp_path), toolchain.find()
    json = tmp_path / "json"
    json.mkdir()
    (json / "nlohmann").symlink_to(own.header("nlohmann/json.hpp").parent)
    includes = torch / "include", torch / "include/torch/csrc/api/include", json
    command = (cross_compiler(tmp_path),)
    tools = toolchain.Toolchain(
        command, "clang for a Mac", includes, torch / "lib", False, True, ""
    )
    cache = Cache(tmp_path)

    base = foundation.prepare(tools, cache)
    assert base.prelude.is_module
    assert {file.read_bytes()[:8] for file in (*base.host, base.library)} == {ARM64_MACH_O}
    cell = build(
        assemble(Piece("cell", ORDINARY), [], {"given": "torch::Tensor"}), tools, cache, base
    )
    assert cell.read_bytes()[:8] == ARM64_MACH_O
    # The libraries leave their symbols to the loader. In one program, none may be missing.
    parts = tmp_path.glob("object-*/part.o")
    subprocess.run([*command, *parts, *tools.link_torch, "-o", tmp_path / "whole"], check=True)


def test_a_clang_that_builds_no_module_gets_a_precompiled_header(tmp_path, monkeypatch):
    real = toolchain.find()
    compiler = tmp_path / "c++"
    refusal = 'case "$*" in *-emit-module*) echo "error: no modules"; exit 1;; esac'
    compiler.write_text(f'#!/bin/sh\n{refusal}\nexec {shlex.join(real.command)} "$@"')
    compiler.chmod(0o755)
    tools, cache = replace(real, command=(str(compiler),)), Cache(tmp_path)
    runtime = tmp_path / "runtime"  # small, so that nothing here reads torch's headers
    runtime.mkdir()
    (runtime / "prelude.h").write_text("#pragma once\ninline int answer() { return 42; }")
    (runtime / "host.cpp").write_text("int main() {}")
    (runtime / "support.cpp").write_text("int supported() { return answer(); }")
    monkeypatch.setattr(foundation, "RUNTIME", runtime)

    prelude = foundation.prepare(tools, cache, with_library=False).prelude
    assert not prelude.is_module
    asked = [*tools.compile, *prelude.flags, "-###", "-c", runtime / "support.cpp"]
    assert "prelude.h.gch" in subprocess.run(asked, capture_output=True, text=True).stderr
