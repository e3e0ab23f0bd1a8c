"""Find a compiler, and the headers and libraries inside the installed torch."""

import functools
import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import torch

from .errors import NoCompiler

INCLUDE = Path(__file__).parent.parent / "include"
_API = "torch/csrc/api/include"
_OLDEST_CLANG = 16  # older ones cannot read a current C++20 standard library
_COMPILER_SETTINGS = ("CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "SDKROOT")
_INSTALL = """Install one of these, then run the cell again:
  conda:           conda install -c conda-forge clangxx lld
  Debian, Ubuntu:  sudo apt install g++
  macOS:           xcode-select --install"""


@dataclass(frozen=True)
class Toolchain:
    command: tuple[str, ...]
    version: str
    includes: tuple[Path, ...]
    libraries: Path
    lld: bool
    identity: str  # changes whenever anything above is moved or upgraded

    @property
    def is_clang(self) -> bool:
        return "clang" in self.version

    @property
    def compile(self) -> list[str]:
        """The command that every build starts with."""
        abi = f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}"
        folders = [flag for folder in self.includes for flag in ("-isystem", str(folder))]
        return [*self.command, "-std=c++20", "-fPIC", "-pthread", abi, *folders]

    @property
    def linker(self) -> list[str]:
        return ["-fuse-ld=lld"] if self.lld else []

    @property
    def link_torch(self) -> list[str]:
        rpath = ["-Xlinker", "-rpath", "-Xlinker", str(self.libraries)]
        return [*self.linker, f"-L{self.libraries}", *rpath, "-ltorch_cpu", "-lc10"]

    def header(self, name: str) -> Path:
        for folder in self.includes:
            if (folder / name).is_file():
                return folder / name
        package = "nlohmann-json" if name.startswith("nlohmann") else "--force-reinstall torch"
        raise NoCompiler(f"the header <{name}> is missing. Install it with: pip install {package}")


def available() -> bool:
    """Whether C++ can be built here."""
    try:
        find()
    except NoCompiler:
        return False
    return True


def find() -> Toolchain:
    """`CXX` if it is set; or else a recent clang, this environment's first; or else g++."""
    if os.name != "posix":
        raise NoCompiler("C++ cells need Linux or macOS. On Windows, run the book inside WSL.")
    if chosen := os.environ.get("CXX", "").strip():
        toolchain = _try([chosen] if which(chosen) else shlex.split(chosen))
        if toolchain is None:
            raise NoCompiler(f"CXX is {chosen!r}, which is not a C++ compiler here. {_INSTALL}")
        return toolchain
    numbered = [f"clang++-{major}" for major in range(30, _OLDEST_CLANG - 1, -1)]  # as in Debian
    for name in ("clang++", *numbered, "g++", "c++"):
        if toolchain := _try([name]):
            major = re.search(r"clang version (\d+)", toolchain.version)
            if not major or int(major[1]) >= _OLDEST_CLANG:
                return toolchain
    raise NoCompiler(f"C++ needs a compiler, and none was found. {_INSTALL}")


def which(name: str) -> str | None:
    # A kernel is often started without activating its environment, so PATH may not list it.
    return shutil.which(name, path=str(Path(sys.prefix, "bin"))) or shutil.which(name)


def _try(command: list[str]) -> Toolchain | None:
    program = which(command[0])
    if program is None:
        return None
    settings = [f"{name}={os.environ.get(name, '')}" for name in _COMPILER_SETTINGS]
    return _inspect((os.path.abspath(program), *command[1:]), _stamp(Path(program)), *settings)


@functools.cache
def _inspect(command: tuple[str, ...], *circumstances: str) -> Toolchain | None:
    try:
        asked = subprocess.run([*command, "--version"], capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return None
    if asked.returncode or not re.search("clang|Free Software Foundation", asked.stdout):
        return None
    version = re.sub(r" \(http[^)]*\)", "", asked.stdout.splitlines()[0])
    # The wheel keeps everything inside the package; conda links to the environment's own folders.
    package = Path(torch.__file__).parent
    library = next((package / "lib").glob("libtorch_cpu.*")).resolve()
    roots = dict.fromkeys([package / "include", library.parent.parent / "include"])
    includes = [f for root in roots if (root / _API).is_dir() for f in (root, root / _API)]
    if json_package := importlib.util.find_spec("nlohmann_json"):
        includes.append(Path(json_package.origin or "").parent / "include")
    beside = Path(command[0]).resolve().with_name("ld.lld")
    lld = sys.platform == "linux" and "clang" in version
    lld = lld and (beside.exists() or shutil.which("ld.lld") is not None)
    json_headers = [_stamp(p) for f in includes for p in f.glob("nlohmann/json.hpp")]
    facts = (
        command,
        asked.stdout,
        lld,
        circumstances,
        torch.__version__,
        _stamp(library),
        json_headers,
    )
    return Toolchain(command, version, tuple(includes), library.parent, lld, repr(facts))


def _stamp(path: Path) -> str:
    """In whole seconds, which is all that a container's layers keep."""
    status = path.stat()
    return f"{path.resolve()} {status.st_size} {int(status.st_mtime)}"
