"""`torchbook doctor`: is everything there, and if not, how to mend it."""

import importlib.metadata
import sys
from collections.abc import Callable

from packaging.requirements import Requirement
from packaging.version import Version

from .book import WorkbookError

NEWEST_TESTED_TORCH = "2.16"  # by `make test-versions`


def examine() -> bool:
    """Check each part in turn, building the C++ cache on the way. True if all is well."""

    def passes(name: str, check: Callable[[], str]) -> bool:
        try:
            print(f"ok       {name}: {check()}")
        except Exception as error:
            print(f"PROBLEM  {name}: {error}")
            return False
        return True

    has_packages = passes("packages", _packages)
    if (torch := _installed("torch")) and torch.release[:2] > Version(NEWEST_TESTED_TORCH).release:
        print(
            f"warning  torch {torch} is newer than any that Torchbook was tested with. If a cell "
            f'fails, run: pip install "torch=={NEWEST_TESTED_TORCH}.*"'
        )
    can_build = all([passes("compiler", _compiler), passes("cache", _cache)])
    has_cpp = can_build and passes("C++", _cell)
    if has_packages and not has_cpp:
        print("The Python parts of every lesson run without C++.")
    return has_packages and has_cpp


def _packages() -> str:
    """Against the lower bounds in `pyproject.toml`. 2.13.0a0+git1234 counts as 2.13.0."""
    unmet = {}
    for wanted in map(Requirement, importlib.metadata.requires("torchbook") or []):
        if wanted.marker is None or wanted.marker.evaluate({"extra": ""}):
            found = _installed(wanted.name)
            lower = [bound for bound in wanted.specifier if bound.operator == ">="]
            if found is None or any(found.base_version not in bound for bound in lower):
                unmet[f'"{wanted.name}{wanted.specifier}"'] = (
                    f"{wanted.name} is {found or 'missing'}"
                )
    if unmet:
        raise WorkbookError(f"{', '.join(unmet.values())}. Run: pip install {' '.join(unmet)}")
    import torch

    return f"torch {torch.__version__} on Python {sys.version.split()[0]}"


def _installed(name: str) -> Version | None:
    try:
        return Version(importlib.metadata.version(name))
    except importlib.metadata.PackageNotFoundError:
        return None


def _compiler() -> str:
    from ..lab.cpp import toolchain

    found = toolchain.find()
    advice = " (with clang 16 or later, an edited cell is about 40 times quicker)"
    return found.version if found.is_clang else found.version + advice


def _cache() -> str:
    from ..lab.cpp.cache import Cache

    cache = Cache.configured()
    return f"{cache.folder}" + (f", and {cache.shared} read-only" if cache.shared else "")


def _cell() -> str:
    import torch

    from ..lab import cpp

    cpp.prepare()
    x = torch.arange(3.0)
    if not cpp.run("auto y = x * 2;", {"x": x}, ["y"]).tensors["y"].equal(x * 2):
        raise WorkbookError("a tensor came back changed. Delete the cache, and reinstall torch.")
    return "a cell was built and run, and a tensor went there and back"
