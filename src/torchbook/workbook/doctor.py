"""`torchbook doctor`: is everything there, and if not, how to mend it."""

import importlib.metadata
import sys
from collections.abc import Callable

from .book import WorkbookError

_PACKAGES = ("torch", "numpy", "matplotlib", "jupyterlab", "ipywidgets", "gymnasium", "safetensors")


def examine(report: Callable[[str], None] = print) -> bool:
    """Check each part in turn, building the C++ cache on the way. True if all is well."""
    parts = [("packages", _packages), ("compiler", _compiler), ("cache", _cache), ("C++", _cell)]
    for name, check in parts:
        try:
            report(f"ok       {name}: {check()}")
        except Exception as error:
            report(f"PROBLEM  {name}: {error}")
            if check is not _packages:
                report("The Python parts of every lesson run without C++.")
            return False
    return True


def _packages() -> str:
    for name in _PACKAGES:
        try:
            importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            raise WorkbookError(f"{name} is missing. Install it with: pip install {name}") from None
    import torch

    if torch.__version__ < "2.13":
        raise WorkbookError(f"torch is {torch.__version__}. Run: pip install 'torch>=2.13'")
    return f"torch {torch.__version__} on Python {sys.version.split()[0]}"


def _compiler() -> str:
    from ..cpp import toolchain

    found = toolchain.find()
    advice = " (with clang 16 or later, an edited cell is ten times quicker)"
    return found.version if found.is_clang else found.version + advice


def _cache() -> str:
    from ..cpp.cache import Cache

    cache = Cache.configured()
    return f"{cache.folder}" + (f", and {cache.shared} read-only" if cache.shared else "")


def _cell() -> str:
    import torch

    from .. import cpp

    x = torch.arange(3.0)
    if not cpp.run("auto y = x * 2;", {"x": x}, ["y"]).tensors["y"].equal(x * 2):
        raise WorkbookError("a tensor came back changed. Delete the cache, and reinstall torch.")
    return "a cell was built and run, and a tensor went there and back"
