"""Which compiler is taken. Those of a Mac are scripts that answer as they would."""

import shutil
import subprocess
import sys

import pytest
from torch.torch_version import TorchVersion

import torchbook as tb
from torchbook.lab.cpp import failures, toolchain


@pytest.fixture
def only(tmp_path, monkeypatch):
    """Leaves these programs to be found: each a real one, or a script that prints a line."""
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.delenv("SDKROOT", raising=False)

    def install(programs, platform="linux"):
        for name, said in programs.items():
            if said:
                (tmp_path / name).write_text(f"#!/bin/sh\necho '{said}'")
                (tmp_path / name).chmod(0o755)
        found = {n: str(tmp_path / n) if said else shutil.which(n) for n, said in programs.items()}
        monkeypatch.setattr(toolchain, "which", found.get)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
        monkeypatch.setattr(sys, "platform", platform)

    return install


@pytest.mark.skipif(sys.platform != "linux", reason="ziglang is used only on Linux")
def test_with_only_gcc_installed_ziglang_compiles_and_links_on_its_library(only, tmp_path):
    only({"g++": None})
    tools = toolchain.find()
    assert tools.is_clang and tools.lld and "ziglang" in tools.version
    source = tmp_path / "a.cpp"
    source.write_text("#include <iostream>\nint main() { std::cout << (__GLIBCXX__ > 0); }")
    subprocess.run([*tools.compile, *tools.linker, source, "-o", tmp_path / "a"], check=True)
    assert subprocess.check_output(tmp_path / "a") == b"1"


def test_gcc_is_taken_where_ziglang_does_not_work(only):
    only({"g++": "g++ (Debian) 12.2.0 Free Software Foundation"})
    assert toolchain.find().version.startswith("g++")


def test_each_rejected_compiler_is_named_with_the_reason(only):
    only({"clang++": "clang version 14.0.6", "c++": "Some other compiler"})
    with pytest.raises(tb.cpp.NoCompiler) as caught:
        toolchain.find()
    assert "clang++ is clang version 14.0.6, but clang 16 or later is needed" in str(caught.value)
    assert "c++ is neither clang nor g++" in str(caught.value)


@pytest.mark.parametrize(("version", "is_needed"), [("2.11.0+cu128", True), ("2.13.0", False)])
def test_clang_spells_symbols_as_an_older_torch_does(only, monkeypatch, version, is_needed):
    only({"clang++": "clang version 20.1.0"})
    monkeypatch.setattr("torch.__version__", TorchVersion(version))
    assert ("-fclang-abi-compat=17" in toolchain.find().compile) == is_needed


def test_gcc_10_is_too_old(only):
    only({"c++": "c++ (Debian) 10.2.1 Free Software Foundation"})
    with pytest.raises(tb.cpp.NoCompiler, match=r"g\+\+ 11 or later"):
        toolchain.find()


def test_apples_clang_has_its_own_numbers_and_its_own_sdk(only):
    only({"clang++": "Apple clang version 15.0.0 (clang-1500.3.9.4)"}, "darwin")
    assert "-isysroot" not in toolchain.find().command


def test_condas_clang_on_a_mac_is_given_the_sdk(only):
    only({"clang++": "clang version 20.1.0", "xcrun": "/SDKs/MacOSX.sdk"}, "darwin")
    assert toolchain.find().command[1:] == ("-isysroot", "/SDKs/MacOSX.sdk")


@pytest.mark.parametrize(
    "said",
    [
        "/a/cell.so: undefined symbol: _Z1fi",
        "dlopen(/a/cell.so, 0x000A): symbol not found in flat namespace '__Z1fi'",
        "dlopen(/a/cell.so, 10): Symbol not found: __Z1fi\n  Referenced from: /a/cell.so",
    ],
)
def test_each_loaders_missing_symbol_is_recognised(said):
    assert failures.why_unloadable(said).startswith("undefined reference to 'f(int)'")
