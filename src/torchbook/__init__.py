"""Torchbook: who else holds this state?

    import torchbook as tb
    tb.show(weight=weight, copy=weight.detach())

Each name is imported on first use, so that importing the package costs next to nothing.
"""

import difflib
import importlib
import sys
from typing import TYPE_CHECKING, Any

from .lab import slips

if TYPE_CHECKING:
    from .checkpoints import load_state as load_state
    from .checkpoints import save_state as save_state
    from .cloning import clone as clone
    from .cloning import soft_update as soft_update
    from .diagnostics.activations import activations as activations
    from .diagnostics.activations import compare_activations as compare_activations
    from .diagnostics.audit import audit as audit
    from .diagnostics.compare import compare as compare
    from .diagnostics.orders import audit_orders as audit_orders
    from .diagnostics.watch import watch as watch
    from .lab import cpp as cpp
    from .lab.display.show import show as show
    from .lab.learning import check as check
    from .lab.learning import hint as hint
    from .lab.learning import predict as predict
    from .lab.learning import progress as progress
    from .lab.learning import solution as solution
    from .lab.practice.failures import fails as fails
    from .memory import relation as relation
    from .parameters import NonegativeParameter as NonegativeParameter
    from .parameters import NonNegativeParameter as NonNegativeParameter
    from .parameters import TanhParameter as TanhParameter

_MODULES = {
    "lab.learning": ["check", "hint", "solution", "predict", "progress"],
    "lab.practice.failures": ["fails"],
    "memory": ["relation"],
    "lab.display.show": ["show"],
    "diagnostics.compare": ["compare"],
    "diagnostics.watch": ["watch"],
    "diagnostics.audit": ["audit"],
    "diagnostics.activations": ["activations", "compare_activations"],
    "diagnostics.orders": ["audit_orders"],
    "cloning": ["clone", "soft_update"],
    "checkpoints": ["save_state", "load_state"],
    "parameters": ["NonNegativeParameter", "NonegativeParameter", "TanhParameter"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = ["cpp", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "cpp":
        return importlib.import_module(".lab.cpp", __name__)
    if name not in _HOMES:
        close = difflib.get_close_matches(name, __all__, n=1)
        error = AttributeError(f"module {__name__!r} has no attribute {name!r}")
        raise slips.brief(error, f". Did you mean tb.{close[0]}?" if close else "")
    if sys.modules.get("IPython") and (shell := sys.modules["IPython"].get_ipython()):
        importlib.import_module(".lab.display.reports", __name__).register(shell)
    found = getattr(importlib.import_module("." + _HOMES[name], __name__), name)
    # soft_update stays bare, since its warning counts frames to find the caller's line.
    if not isinstance(found, type) and name != "soft_update":
        found = slips.with_brief_errors(found, name)
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return sorted(__all__)


def load_ipython_extension(shell: Any) -> None:
    """Called by `%load_ext torchbook`: adds the `%%cpp` magic."""
    from .lab import missing
    from .lab.magic import register

    register(shell)
    missing.watch(shell)
