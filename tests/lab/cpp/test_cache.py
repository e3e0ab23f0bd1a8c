import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import torchbook as tb
from torchbook.lab.cpp import build, cache, foundation, toolchain
from torchbook.lab.cpp.cache import Cache, key
from torchbook.lab.cpp.program import Piece, assemble

KEY = key("cell", "source")
BUILDER = """
import os, sys, time, pathlib
from torchbook.lab.cpp.cache import Cache
def build(entry):
    with open("builds", "a") as log: log.write("x")
    (entry / "result").write_text("half")
    os._exit(9) if sys.argv[2] == "die" else time.sleep(1)
    (entry / "result").write_text("whole")
print((Cache(pathlib.Path.cwd()).get(sys.argv[1], build) / "result").read_text())
"""


def write(entry):
    (entry / "result").write_text("whole")


def builder(folder, ending):
    command = [sys.executable, "-c", BUILDER, KEY, ending]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_kernels_that_ask_together_build_once_and_a_killed_build_is_done_again(tmp_path):
    assert builder(tmp_path, "die") == ""
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(builder, [tmp_path] * 3, ["finish"] * 3)) == ["whole\n"] * 3
    assert (tmp_path / "builds").read_text() == "xx"


@pytest.mark.parametrize("file", ["result", "manifest.json"])
@pytest.mark.parametrize("damage", [None, "", "wholE", "[]", '{"files": {}, "read": {}}'])
def test_a_damaged_entry_is_built_again(tmp_path, file, damage):
    store = Cache(tmp_path)
    damaged = store.get(KEY, write) / file
    damaged.unlink() if damage is None else damaged.write_text(damage)
    assert store.find(KEY) is None
    assert (store.get(KEY, write) / "result").read_text() == "whole"


def test_a_real_cell_survives_a_damaged_entry():
    cell = "std::cout << 42;"
    tools, store = toolchain.find(), Cache.configured()
    built = build.build(
        assemble(Piece("cell", cell)), tools, store, foundation.prepare(tools, store)
    )
    built.write_bytes(built.read_bytes()[:100])
    assert tb.cpp.run(cell).stdout == "42"


@pytest.mark.parametrize("limit", [{"most_entries": 2}, {"most_bytes": 140}])
def test_the_entry_used_longest_ago_goes_first_and_other_files_stay(tmp_path, limit):
    (tmp_path / "cell-notes").mkdir()
    store, keys = Cache(tmp_path, grace=0, **limit), [key("cell", name) for name in "abc"]
    for age, name in zip([20, 10], keys, strict=False):
        os.utime(store.get(name, write), (time.time() - age,) * 2)
    store.find(keys[0])
    store.get(keys[2], write)
    assert [bool(store.find(name)) for name in keys] == [True, False, True]
    assert (tmp_path / "cell-notes").exists()


def test_a_read_only_cache_is_used_beside_the_users_own(tmp_path, monkeypatch):
    shared = tmp_path / "shared"
    shared.mkdir()
    Cache(shared).get(KEY, write)
    monkeypatch.setenv("TORCHBOOK_CACHE", str(shared))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "own"))
    writable = cache._writable  # permissions do not bind root
    monkeypatch.setattr(cache, "_writable", lambda folder: folder != shared and writable(folder))
    store = Cache.configured()
    assert store.get(KEY, lambda entry: pytest.fail("built again")).parent == shared
    assert store.get(key("cell", "new"), write).parent == store.folder != shared


def test_an_upgrade_of_the_compiler_or_of_torch_changes_the_identity(tmp_path, monkeypatch):
    compiler = tmp_path / "my compiler"
    monkeypatch.setenv("CXX", str(compiler))
    identities = set()
    for version in ("20.1", "20.1.1"):
        compiler.write_text(f"#!/bin/sh\necho clang version {version}")
        compiler.chmod(0o755)
        identities.add(toolchain.find().identity)
    monkeypatch.setattr("torch.__version__", "9.9")
    toolchain._inspect.cache_clear()
    assert len(identities | {toolchain.find().identity}) == 3


def test_the_identity_outlasts_the_loss_of_a_files_fraction_of_a_second(tmp_path, monkeypatch):
    compiler, identities = tmp_path / "clang", set()
    compiler.write_text("#!/bin/sh\necho clang version 20")
    compiler.chmod(0o755)
    monkeypatch.setenv("CXX", str(compiler))
    for nanoseconds in (1_700_000_000_123_456_789, 1_700_000_000_000_000_000):
        os.utime(compiler, ns=(nanoseconds, nanoseconds))
        identities.add(toolchain.find().identity)
    assert len(identities) == 1


def test_an_edit_builds_its_own_part_again_wherever_torchbook_is_installed(tmp_path, monkeypatch):
    """The compiler is a script that notes its last argument, and writes an empty result."""
    compiler, log = tmp_path / "clang", tmp_path / "log"
    compiler.write_text(
        f'#!/bin/sh\necho clang version 20; for a; do [ "$last" = -o ] && : > "$a"; last=$a; done\n'
        f'echo "${{last##*/}}" >> {log}'
    )
    compiler.chmod(0o755)
    monkeypatch.setenv("CXX", str(compiler))

    def compiled(with_library=True):
        log.write_text("")
        foundation.prepare(toolchain.find(), Cache(tmp_path), with_library)
        return {name for name in log.read_text().split() if name.endswith((".cpp", ".modulemap"))}

    library = {source.name for source in toolchain.INCLUDE.parent.glob("lib/**/*.cpp")}
    assert "prelude.modulemap" in compiled(with_library=False)
    assert compiled() == library
    for folder in ("include", "lib"):
        shutil.copytree(toolchain.INCLUDE.parent / folder, tmp_path / "copy" / folder)
    monkeypatch.setattr(foundation, "INCLUDE", tmp_path / "copy/include")
    assert compiled() == set()
    (tmp_path / "copy/lib/sampler.cpp").write_text("// edited")
    assert compiled() == {"sampler.cpp"}
    monkeypatch.setattr(foundation, "_MODULES", ["-fanother-flag"])
    assert compiled() > library


def test_the_key_of_a_library_part_covers_the_headers_that_it_includes():
    texts = foundation.with_includes(toolchain.INCLUDE / "torchbook/torchbook.h")
    assert set(texts) == {path.read_text() for path in Path(toolchain.INCLUDE).rglob("*.h")}
