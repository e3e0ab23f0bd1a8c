"""`compare`: is one network a faithful, independent copy of another? Taught in lesson 2."""

import contextlib
import reprlib
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from ...cloning.keys import WRAPPERS, match_nested, match_prefixed, prefix_between
from ...cloning.values import difference
from ...memory import Array, torch_private
from ..report import Finding, Report
from .fixes import finding
from .sharing import dependence, ties
from .sides import Side, join


def compare(a: nn.Module | Mapping[Any, Any], b: nn.Module | Mapping[Any, Any]) -> Report:
    """Is `b` a faithful, independent copy of `a`? Each is a module or a (nested) state dict.

    >>> model = nn.Linear(2, 1, bias=False)
    >>> [finding.code for finding in compare(model, model.state_dict()).findings]
    ['shared_memory']

    Values must be exactly equal, with NaN equal to NaN. Neither module is run or changed.
    """
    ours, theirs = Side(a, "a"), Side(b, "b")
    notes: list[str] = []
    matched, findings = _match_keys(ours, theirs)
    findings += dependence(ours, theirs, notes)
    for key, other in matched.items():
        if found := _differs(key, ours.entries[key], theirs.entries[other]):
            findings.append(found)
    findings += ties(ours, theirs, matched, notes)
    findings += _beyond_the_state_dict(ours, theirs, notes)
    return Report("b is a faithful, independent copy of a", findings, tuple(dict.fromkeys(notes)))


def _match_keys(ours: Side, theirs: Side) -> tuple[dict[str, str], list[Finding]]:
    missing = [key for key in ours.entries if key not in theirs.entries]
    unexpected = [key for key in theirs.entries if key not in ours.entries]
    renamed = match_prefixed(missing, unexpected)
    if not renamed and len(missing) == len(ours.entries):
        renamed = match_nested(missing, unexpected)
    by_prefix: dict[str, list[str]] = {}
    for key, other in renamed.items():
        by_prefix.setdefault(prefix_between(key, other), []).append(key)
    findings = []
    for prefix, keys in by_prefix.items():
        source = f", which {WRAPPERS[prefix]} adds" if prefix in WRAPPERS else ""
        message = (
            f"keys differ by this prefix{source}: `{keys[0]}` in a is `{renamed[keys[0]]}` in b. "
            "Loading with strict=False would skip them."
        )
        findings.append(finding("key_prefix", prefix, message))
    taken = set(renamed.values())
    findings += [finding("missing_key", k, "in a, not in b.") for k in missing if k not in renamed]
    findings += [
        finding("unexpected_key", key, "in b, not in a.") for key in unexpected if key not in taken
    ]
    return {key: key for key in ours.entries if key in theirs.entries} | renamed, findings


def _differs(key: str, a: Any, b: Any) -> Finding | None:
    a, b = _as_tensor(a), _as_tensor(b)
    if not (isinstance(a, Tensor) and isinstance(b, Tensor)):
        if _equal_objects(a, b):
            return None
        return finding("values_differ", key, f"{_describe(a)} in a, {_describe(b)} in b.")
    if _shape(a) != _shape(b):
        return finding("shape_differs", key, f"{_shape(a)} in a, {_shape(b)} in b.")
    for ours, theirs in ((a.dtype, b.dtype), (a.layout, b.layout)):
        if ours != theirs:
            return finding("dtype_differs", key, f"{ours} in a, {theirs} in b.")
    if not is_lazy(a) and (how := difference(a, b)):
        return finding("values_differ", key, how + ".")
    return None


def _as_tensor(value: Any) -> Any:
    """A view of an array that torch can view; any other value as it is."""
    if isinstance(value, np.ndarray):
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(TypeError, ValueError):
            return torch.from_numpy(value)  # it warns of a read-only array, which is only read
    return value


def _equal_objects(a: Any, b: Any) -> bool:
    if isinstance(a, Array) != isinstance(b, Array):
        return False
    if isinstance(a, Array):
        a, b = (v.numpy(force=True) if isinstance(v, Tensor) else v for v in (a, b))
        return np.array_equal(a, b, equal_nan=a.dtype.kind in "fc" and b.dtype.kind in "fc")
    if a is b or a == b or (a != a and b != b):
        return True
    if type(a) is type(b) and type(a).__eq__ is object.__eq__ and not callable(a):
        with contextlib.suppress(TypeError, ValueError):  # no == of its own: what pickle would keep
            return compare(*({"": v.__reduce_ex__(4)[1:3]} for v in (a, b))).ok
    return False


def _describe(value: Any) -> str:
    plain = value is None or isinstance(value, int | float | complex | str | bytes | tuple | set)
    return reprlib.repr(value) if plain else f"a value of type {type(value).__name__}"


def _shape(tensor: Tensor) -> str:
    if is_lazy(tensor):
        return "lazy, with no shape yet"
    return f"{tensor.size(0)} nested rows" if tensor.is_nested else str(list(tensor.shape))


def _beyond_the_state_dict(ours: Side, theirs: Side, notes: list[str]) -> Iterator[Finding]:
    """What two modules compute with, though no state dict holds it."""
    twins = {
        join(key, name): module
        for key, root in theirs.modules.items()
        for name, module in root.named_modules()
    }
    for key, root in ours.modules.items():
        for name, module in root.named_modules(prefix=key):
            twin = twins.get(name)
            if twin is None or isinstance(twin, torch.jit.ScriptModule):
                continue
            if module.training != twin.training:
                notes.append("one is in training mode where the other is in eval mode.")
            for buffer in sorted(torch_private.non_persistent(module)):
                a, b = getattr(module, buffer, None), getattr(twin, buffer, None)
                if found := _differs(join(name, buffer), a, b):
                    if a is None or b is None or found.code == "shape_differs":
                        notes.append(
                            f"the non-persistent buffer `{found.subject}` differs in size."
                        )
                    else:
                        yield found
            for attribute, a in vars(module).items():
                b = vars(twin).get(attribute)
                if isinstance(a, Tensor) and isinstance(b, Tensor) and _differs(attribute, a, b):
                    path = join(name, attribute)
                    notes.append(f"`{path}` differs. It is in no state dict, so none copies it.")
