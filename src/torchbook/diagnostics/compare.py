"""`compare`: is one network a faithful, independent copy of another? Taught in lesson 2."""

import contextlib
import reprlib
import warnings
from argparse import Namespace
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from enum import Enum
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy
from torch.nn.utils import parametrize

from ..cloning.holdings import Holding, holdings, links
from ..cloning.keys import WRAPPERS, match_nested, match_prefixed, prefix_between
from ..cloning.ties import tie_leaders
from ..cloning.values import difference
from ..memory import Array
from .report import Finding, Report

_FIXES = {
    "shared_memory": "Copy a module with tb.clone, and a state dict with copy.deepcopy.",
    "values_differ": "Copy the values again, buffers included: tb.soft_update(b, a) for modules.",
    "missing_key": "Build both from the same definition, and copy the whole state dict.",
    "unexpected_key": "Build both from the same definition, or drop the entry.",
    "key_prefix": "Use the module inside the wrapper, or take the prefix off the keys.",
    "shape_differs": "Build both with the same sizes. Run a batch through a module that is lazy.",
    "dtype_differs": "Convert one of them with .to(), if the difference is not intended.",
    "ties_differ": "Tie both alike. tb.clone keeps ties, and so does deepcopy of a state dict.",
    "calls_original": "Copy with tb.clone, or have the function use the module that it is given.",
}


def compare(a: nn.Module | Mapping[Any, Any], b: nn.Module | Mapping[Any, Any]) -> Report:
    """Is `b` a faithful, independent copy of `a`? Each is a module or a (nested) state dict.

    >>> model = nn.Linear(2, 1, bias=False)
    >>> [finding.code for finding in compare(model, model.state_dict()).findings]
    ['shared_memory']

    Values must be exactly equal, with NaN equal to NaN. Neither module is run or changed.
    """
    ours, theirs = _Side(a, "a"), _Side(b, "b")
    notes: list[str] = []
    matched, findings = _match_keys(ours, theirs)
    findings += _dependence(ours, theirs, notes)
    for key, other in matched.items():
        if found := _differs(key, ours.entries[key], theirs.entries[other]):
            findings.append(found)
    findings += _ties(ours, theirs, matched, notes)
    findings += _beyond_the_state_dict(ours, theirs, notes)
    return Report("b is a faithful, independent copy of a", findings, tuple(dict.fromkeys(notes)))


class _Side:
    """One argument, flattened: its entries by dotted key, and all that its modules hold."""

    def __init__(self, value: Any, role: str) -> None:
        if not isinstance(value, nn.Module | Mapping):
            raise TypeError(
                f"compare: expected a module or a state dict as {role}, found "
                f"{type(value).__name__}. For two tensors, use tb.relation and torch.equal."
            )
        self.entries: dict[str, Any] = {}
        self.modules: dict[str, nn.Module] = {}
        self._inside: set[int] = set()
        self._flatten("", value)

    def _flatten(self, key: str, value: Any) -> None:
        if id(value) in self._inside:
            raise ValueError(f"compare: expected a tree of entries, but `{key}` contains itself.")
        parts = _entries_of(value)
        if isinstance(value, nn.Module):
            self.modules[key] = value
        if parts is None or (key and not parts and not isinstance(value, nn.Module | Mapping)):
            while key in self.entries:  # {"a.b": x, "a": {"b": y}} has two entries
                key += "'"
            self.entries[key] = value if parts is None else ()
            return
        self._inside.add(id(value))
        for name, item in parts:
            self._flatten(_join(key, str(name)), item)
        self._inside.remove(id(value))

    def holdings(self, stop_at: set[int]) -> list[Holding]:
        found = [Holding(k, v, True) for k, v in self.entries.items() if isinstance(v, Array)]
        listed = {id(held.value) for held in found}
        for key, module in self.modules.items():
            for held in holdings(module, stop_at):
                if held.caller or id(held.value) not in listed:
                    caller = held.caller and _join(key, held.caller)
                    found.append(held._replace(path=_join(key, held.path), caller=caller))
        return found


def _entries_of(value: Any) -> list[tuple[Any, Any]] | None:
    """The parts of a container, or None for a value that is compared whole."""
    if isinstance(value, Array):
        return None
    if isinstance(value, nn.Module):
        return list(value.state_dict(keep_vars=True).items())
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple | deque):
        return list(enumerate(value))
    if isinstance(value, torch.ScriptObject):  # packed weights
        return list(enumerate(value.__getstate__()))  # type: ignore[arg-type]
    if isinstance(value, torch.Generator):
        return [("state", value.get_state())]
    if callable(value) or isinstance(value, Enum) or not getattr(value, "__dict__", None):
        return None
    by_fields = is_dataclass(value) or isinstance(value, SimpleNamespace | Namespace)
    return list(vars(value).items()) if by_fields or type(value).__eq__ is object.__eq__ else None


def _join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix and name else prefix or name


def _finding(code: str, subject: str, message: str) -> Finding:
    return Finding(code, subject, message, _FIXES[code])


def _match_keys(ours: _Side, theirs: _Side) -> tuple[dict[str, str], list[Finding]]:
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
        findings.append(_finding("key_prefix", prefix, message))
    taken = set(renamed.values())
    findings += [_finding("missing_key", k, "in a, not in b.") for k in missing if k not in renamed]
    findings += [
        _finding("unexpected_key", key, "in b, not in a.") for key in unexpected if key not in taken
    ]
    return {key: key for key in ours.entries if key in theirs.entries} | renamed, findings


def _differs(key: str, a: Any, b: Any) -> Finding | None:
    a, b = _as_tensor(a), _as_tensor(b)
    if not (isinstance(a, Tensor) and isinstance(b, Tensor)):
        if _equal_objects(a, b):
            return None
        return _finding("values_differ", key, f"{_describe(a)} in a, {_describe(b)} in b.")
    if _shape(a) != _shape(b):
        return _finding("shape_differs", key, f"{_shape(a)} in a, {_shape(b)} in b.")
    for ours, theirs in ((a.dtype, b.dtype), (a.layout, b.layout)):
        if ours != theirs:
            return _finding("dtype_differs", key, f"{ours} in a, {theirs} in b.")
    if not is_lazy(a) and (how := difference(a, b)):
        return _finding("values_differ", key, how + ".")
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


def _dependence(ours: _Side, theirs: _Side, notes: list[str]) -> Iterator[Finding]:
    """Memory that both hold, and functions of b that lead back to a."""
    original = ours.holdings(set())
    own = {id(held.value) for held in original if not held.caller and held.is_a(nn.Module)}
    copy = theirs.holdings(own)
    callers = set()
    for held, source in links(original, copy):
        trained = source.is_a(Tensor) and source.value.requires_grad and source.value.is_leaf
        if held.caller:
            if held.caller not in callers and (trained or not source.caller):
                callers.add(held.caller)
                what = f"a's `{source.path}`" if source.path else "a"
                yield _finding("calls_original", held.caller, f"in b, this refers to {what}.")
        elif not held.has_memory:
            continue  # one ReLU may serve both; a shared module's tensors are reported themselves
        elif held.registered or source.registered or trained:
            where = "both" if held.path == source.path else f"b and a's `{source.path}`"
            yield _finding("shared_memory", held.path, f"one block of memory serves {where}.")
        else:  # as when both have kept the same batch
            notes.append(f"both hold `{held.path}`, which is no parameter or buffer.")
    classes = {type(h.value) for h in original if h.is_a(nn.Module) and not h.caller}
    for held in copy:
        if held.caller or id(held.value) in own or type(held.value) not in classes:
            continue
        if "parametrizations" in held.value._modules and parametrize.is_parametrized(held.value):
            message = (
                "inside parametrize.cached(), a and b use whichever weight was computed first."
            )
            if parametrize._cache_enabled:
                yield _finding("calls_original", _join(held.path, "parametrizations"), message)
            else:
                notes.append(f"{message} A copy made by tb.clone uses its own.")


def _ties(
    ours: _Side, theirs: _Side, matched: dict[str, str], notes: list[str]
) -> Iterator[Finding]:
    keys = [
        key
        for key, other in matched.items()
        if isinstance(ours.entries[key], Array) and isinstance(theirs.entries[other], Array)
    ]
    sides = [ours.entries[key] for key in keys], [theirs.entries[matched[key]] for key in keys]
    in_a, in_b = (tie_leaders(side) for side in sides)
    same_a, same_b = (_first_of_each_object(side) for side in sides)
    for index, key in enumerate(keys):
        if in_a[index] != in_b[index]:
            side, other = ("a", "b") if in_a[index] < in_b[index] else ("b", "a")
            partner = keys[min(in_a[index], in_b[index])]
            tied, untied = (ours, theirs) if side == "a" else (theirs, ours)
            if tied.modules and not untied.modules:
                notes.append(
                    f"{other} keeps tied tensors apart; loading it leaves a module's ties."
                )
            else:
                message = f"tied to `{partner}` in {side}, but not in {other}."
                yield _finding("ties_differ", key, message)
        elif same_a[index] != same_b[index] and all(
            isinstance(side[index], nn.Parameter) for side in sides
        ):
            side, other = ("a", "b") if same_a[index] < same_b[index] else ("b", "a")
            message = (
                f"one Parameter with `{keys[min(same_a[index], same_b[index])]}` in {side}; "
                f"in {other} they are two, and an optimizer would step each."
            )
            yield _finding("ties_differ", key, message)


def _first_of_each_object(values: list[Any]) -> list[int]:
    first: dict[int, int] = {}
    return [first.setdefault(id(value), index) for index, value in enumerate(values)]


def _beyond_the_state_dict(ours: _Side, theirs: _Side, notes: list[str]) -> Iterator[Finding]:
    """What two modules compute with, though no state dict holds it."""
    twins = {
        _join(key, name): module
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
            for buffer in sorted(module._non_persistent_buffers_set):
                a, b = module._buffers.get(buffer), twin._buffers.get(buffer)
                if found := _differs(_join(name, buffer), a, b):
                    if a is None or b is None or found.code == "shape_differs":
                        notes.append(
                            f"the non-persistent buffer `{found.subject}` differs in size."
                        )
                    else:
                        yield found
            for attribute, a in vars(module).items():
                b = vars(twin).get(attribute)
                if isinstance(a, Tensor) and isinstance(b, Tensor) and _differs(attribute, a, b):
                    path = _join(name, attribute)
                    notes.append(f"`{path}` differs. It is in no state dict, so none copies it.")
