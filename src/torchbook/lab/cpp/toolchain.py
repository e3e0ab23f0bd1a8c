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

INCLUDE = Path(__file__).parents[2] / "include"
_API = "torch/csrc/api/include"
_ZIG_LINKER = Path(__file__).parent / "runtime" / "zig" / "ld.lld"
# Older ones cannot read a current C++20 standard library. Apple's 15 is LLVM's 16.
_OLDEST = {"clang": 16, "Apple clang": 15, "g++": 11}
_AS_GCC = "-fclang-abi-compat=17"
_COMPILER_SETTINGS = ("CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "SDKROOT")
_INSTALL = """Install one of these, then run the cell again:
  conda:           conda install -c conda-forge clangxx lld
  Debian, Ubuntu:  sudo apt install g++
  macOS:           xcode-select --install"""


class _Unusable(Exception):
    """The message goes on from the compiler's name."""


@dataclass(frozen=True)
class Toolchain:
    command: tuple[str, ...]
    version: str
    includes: tuple[Path, ...]
    libraries: Path
    lld: bool
    is_for_mac: bool
    identity: str  # changes whenever anything above is moved or upgraded

    @property
    def is_clang(self) -> bool:
        return "clang" in self.version

    def accepts(self, *flags: str) -> bool:
        return self.is_clang and _works(*self.command, *flags, "-fsyntax-only", "-xc++", os.devnull)

    @property
    def compile(self) -> list[str]:
        """The command that every build starts with."""
        abi = f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}"
        folders = [flag for folder in self.includes for flag in ("-isystem", str(folder))]
        # Older torch exports templates whose symbols clang 18 began to spell unlike g++.
        is_unlike = torch.__version__ < "2.13" and not self.is_for_mac and self.accepts(_AS_GCC)
        spelling = [_AS_GCC] if is_unlike else []
        return [*self.command, "-std=c++20", "-fPIC", "-pthread", abi, *spelling, *folders]

    @property
    def shared(self) -> list[str]:
        """Links a library whose other symbols are found when the host loads it."""
        return ["-shared", *(["-undefined", "dynamic_lookup"] if self.is_for_mac else [])]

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
    """`CXX` if it is set. Or else the first that will do of clang, ziglang's clang and g++."""
    if os.name != "posix":
        raise NoCompiler("C++ cells need Linux or macOS. On Windows, run the book inside WSL.")
    if chosen := os.environ.get("CXX", "").strip():
        found = _try([chosen] if which(chosen) else shlex.split(chosen))
        if not isinstance(found, Toolchain):
            reason = found or "is not a C++ compiler here"
            raise NoCompiler(f"CXX is {chosen!r}, which {reason}. {_INSTALL}")
        return found
    rejected = []
    numbered = [f"clang++-{major}" for major in range(30, _OLDEST["clang"] - 1, -1)]  # as in Debian
    for name in ("clang++", *numbered, "ziglang", "g++", "c++"):
        found = _try([name])
        reason = _too_old(found.version) if isinstance(found, Toolchain) else found
        if isinstance(found, Toolchain) and not reason:
            return found
        if reason:
            rejected.append(f"{name} {reason}. ")
    raise NoCompiler(f"C++ needs a compiler, and none was found. {''.join(rejected)}{_INSTALL}")


def which(name: str) -> str | None:
    # A kernel is often started without activating its environment, so PATH may not list it.
    return shutil.which(name, path=str(Path(sys.prefix, "bin"))) or shutil.which(name)


def _too_old(version: str) -> str:
    found = re.search(r"(Apple clang|clang) version (\d+)|\) (\d+)\.\d", version)
    maker = (found[1] or "g++") if found else ""
    if found and int(found[2] or found[3]) < _OLDEST[maker]:
        return f"is {version}, but {maker} {_OLDEST[maker]} or later is needed"
    return ""


def _try(command: list[str]) -> Toolchain | str:
    """The toolchain; or else what is wrong with the compiler, which is nothing if it is absent."""
    settings = [f"{name}={os.environ.get(name, '')}" for name in _COMPILER_SETTINGS]
    try:
        if command != ["ziglang"]:
            if (program := which(command[0])) is None:
                return ""
            whole = (os.path.abspath(program), *command[1:])
            return _inspect(whole, _stamp(Path(program)), *settings)
        package, gcc = importlib.util.find_spec("ziglang"), which("g++")
        if not (package and package.origin and sys.platform == "linux"):
            return ""
        if gcc is None:
            return "needs the standard library that comes with g++"
        zig = Path(package.origin).with_name("zig")
        stamps = _stamp(zig), _stamp(Path(gcc))
        return _inspect(_ziglang(zig, gcc, *stamps), *stamps, *settings)
    except _Unusable as reason:
        return str(reason)


@functools.cache
def _ziglang(zig: Path, gcc: str, *stamps: str) -> tuple[str, ...]:
    """The clang and lld inside ziglang, on g++'s standard library, for which torch was built."""
    if reason := _too_old(_ask(gcc, "--version").splitlines()[0]):
        raise _Unusable(f"takes its standard library from g++, which {reason}")
    command = (
        *("env", f"TORCHBOOK_ZIG={zig}", str(zig), "clang", "--driver-mode=g++"),
        f"--target={_ask(gcc, '-dumpmachine')}",
        f"--gcc-install-dir={Path(_ask(gcc, '-print-libgcc-file-name')).parent}",
        f"-resource-dir={zig.parent / 'lib'}",
        f"-B{_ZIG_LINKER.parent}",
    )
    _ask(*command, "-fsyntax-only", "-include", "cstdlib", "-x", "c++", os.devnull)
    return command


def _ask(*command: str) -> str:
    try:
        asked = subprocess.run(command, capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _Unusable(f"does not run ({error})") from None
    if asked.returncode:
        raise _Unusable(f"fails with {asked.stderr.strip()[:200]!r}")
    return asked.stdout.strip()


@functools.cache
def _works(*command: str) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


@functools.cache
def _inspect(command: tuple[str, ...], *circumstances: str) -> Toolchain:
    said = _ask(*command, "--version")
    if not re.search("clang|Free Software Foundation", said):
        raise _Unusable("is neither clang nor g++")
    version = re.sub(r" \(http[^)]*\)", "", said.splitlines()[0])
    is_zig = f"-B{_ZIG_LINKER.parent}" in command
    if is_zig:
        version += ", from ziglang"
    if sys.platform == "darwin" and "Apple" not in version and "SDKROOT" not in os.environ:
        command += ("-isysroot", _ask("xcrun", "--show-sdk-path"))  # conda's clang brings no SDK
    # The wheel keeps everything inside the package; conda links to the environment's own folders.
    package = Path(torch.__file__).parent
    library = next((package / "lib").glob("libtorch_cpu.*")).resolve()
    roots = dict.fromkeys([package / "include", library.parent.parent / "include"])
    includes = [f for root in roots if (root / _API).is_dir() for f in (root, root / _API)]
    if json_package := importlib.util.find_spec("nlohmann_json"):
        includes.append(Path(json_package.origin or "").parent / "include")
    beside = Path(command[0]).resolve().with_name("ld.lld")
    lld = sys.platform == "linux" and "clang" in version
    lld = lld and (is_zig or beside.exists() or shutil.which("ld.lld") is not None)
    json_headers = [_stamp(p) for f in includes for p in f.glob("nlohmann/json.hpp")]
    facts = command, said, lld, circumstances, torch.__version__, _stamp(library), json_headers
    is_mac = sys.platform == "darwin"
    return Toolchain(command, version, tuple(includes), library.parent, lld, is_mac, repr(facts))


def _stamp(path: Path) -> str:
    """In whole seconds, which is all that a container's layers keep."""
    status = path.stat()
    return f"{path.resolve()} {status.st_size} {int(status.st_mtime)}"
