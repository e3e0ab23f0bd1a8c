"""What two modules compute with, though no state dict holds it."""

import contextlib
import inspect
import random
import types
from collections import deque
from collections.abc import Iterator
from enum import Enum
from pathlib import PurePath
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.parameter import is_lazy
from torch.nn.utils import parametrize

from ...cloning.keys import Match, unwrapped
from ...memory import Array, torch_private
from ...memory.walk import CONTAINERS, parts
from ..report import Finding
from .entries import describe, differs
from .fixes import finding
from .sides import Side, join

_GENERATORS = (torch.Generator, random.Random, np.random.RandomState, np.random.Generator)
_BY_VALUE = (torch.Tensor, np.ndarray, Enum, PurePath, *_GENERATORS)
_ABSENT = object()
_ROOT = "the module itself"


def compare_layers(ours: Side, theirs: Side, match: Match, notes: list[str]) -> Iterator[Finding]:
    in_a, in_b = (_layers(s, r, match) for s, r in zip((ours, theirs), match.roots, strict=True))
    # What has been compared already, or will be in its turn, is skipped in an attribute.
    tensors = [value for value in ours.entries.values() if isinstance(value, Array)]
    seen: dict[Any, Any] = {id(value): value for value in (*tensors, *in_a.values())}
    for place in in_a | in_b:
        a, b = in_a.get(place), in_b.get(place)
        name = (unwrapped(match.roots[0]) + place).removesuffix(".")
        kinds = f"{_kind(a)} in a, {_kind(b)} in b."
        if a is None or b is None:
            parent = place[: place.rfind(".", 0, -1) + 1]
            lone = next(layer for layer in (a, b) if layer is not None)
            if parent in in_a and parent in in_b and not lone.state_dict():  # or its keys tell
                yield finding("settings_differ", name, kinds)
            continue
        if a.training != b.training:
            notes.append("one is in training mode where the other is in eval mode.")
        if _shapes(a) is None or _shapes(b) is None:
            continue  # a lazy layer takes its class and its sizes in its first call
        if _kind(a) != _kind(b):
            yield finding("settings_differ", name or _ROOT, kinds)
        elif any(_is_opaque(layer) for layer in (a, b)):
            continue
        elif not _alike(type(a).forward, type(b).forward, has_parts=True):
            message = f"two classes named {_kind(a)}, with different code in `forward`."
            yield finding("settings_differ", name or _ROOT, message)
        else:
            yield from _buffers(name, a, b, notes)
            if _shapes(a) == _shapes(b):  # or the sizes among its settings would say that again
                yield from _attributes(name, a, b, seen, notes)


def _layers(side: Side, root: str, match: Match) -> dict[str, nn.Module]:
    """The modules under `root`, by the prefix of their keys. A wrapper gives way to its content."""
    found = {}
    for key, module in side.modules.items():
        for name, layer in module.named_modules(prefix=key, remove_duplicate=False):
            if (place := name and name + ".").startswith(root):
                place = place.removeprefix(root)
                found[unwrapped(place) if match.renamed else place] = layer
    return found


def _kind(layer: nn.Module | None) -> str:
    """By name, since running a notebook's cell again makes a new class."""
    if isinstance(layer, torch.jit.ScriptModule):
        return str(layer.original_name)
    if isinstance(layer, torch.fx.GraphModule):
        return "GraphModule"
    return "no layer" if layer is None else parametrize.type_before_parametrizations(layer).__name__


def _is_opaque(layer: nn.Module) -> bool:
    """Whether its attributes are a compiler's, and not those of the layer."""
    return isinstance(layer, torch.jit.ScriptModule) or torch_private.uncompiled(layer) is not None


def _shapes(layer: nn.Module) -> list[Any] | None:
    own = [p for _, p in torch_private.registries(layer)[0].items() if p is not None]
    return None if any(map(is_lazy, own)) else [p.is_nested or p.shape for p in own]


def _buffers(name: str, ours: nn.Module, theirs: nn.Module, notes: list[str]) -> Iterator[Finding]:
    for buffer in sorted(torch_private.non_persistent(ours) | torch_private.non_persistent(theirs)):
        a, b = getattr(ours, buffer, None), getattr(theirs, buffer, None)
        if found := differs(join(name, buffer), a, b):
            if a is None or b is None or found.code == "shape_differs":
                notes.append(f"the non-persistent buffer `{found.subject}` differs in size.")
            else:
                yield found


def _attributes(
    name: str, ours: nn.Module, theirs: nn.Module, seen: dict[Any, Any], notes: list[str]
) -> Iterator[Finding]:
    if isinstance(ours, nn.Sequential):
        order, other = (list(torch_private.registries(layer)[2]) for layer in (ours, theirs))
        if order != other and set(order) == set(other):
            message = f"its layers run as {describe(order)} in a, {describe(other)} in b."
            yield finding("settings_differ", name or _ROOT, message)
    for step, a, b in _paired(ours, theirs, "registered", "global"):
        attribute, is_absent = step.removeprefix("."), a is _ABSENT or b is _ABSENT
        if "state_dict_" in attribute or attribute in torch_private.COMPILER_MARKS:
            continue  # neither a state dict's hooks nor compiling changes what forward computes
        if is_absent and (a is None or b is None):
            continue  # an optional layer, which its keys tell of
        if found := _first_difference(step, a, b, seen):
            path, one, other = found
            is_data = isinstance(one, Array) or isinstance(other, Array)
            is_simple = (path == step or isinstance(a, list | tuple)) and not (is_data or is_absent)
            if is_simple and attribute in _arguments(type(ours)):
                message = f"{_said(a)} in a, {_said(b)} in b."
                yield finding("settings_differ", join(name, attribute), message)
            else:
                how = "" if is_data else f": {_said(one)} in a, {_said(other)} in b"
                subject = (name + path).removeprefix(".")
                notes.append(f"`{subject}` differs{how}. No state dict holds it or copies it.")


def _said(value: Any) -> str:
    return "absent" if value is _ABSENT else describe(value)


def _arguments(kind: type) -> set[str]:
    """The names under which a layer keeps its constructor's arguments."""
    inits = [vars(each).get("__init__") for each in kind.__mro__]
    signatures = [inspect.signature(init) for init in inits if inspect.isfunction(init)]
    names = {*getattr(kind, "__constants__", ()), *(n for s in signatures for n in s.parameters)}
    return names - {"device"}  # a copy may be on another device


def _paired(a: Any, b: Any, *left_out: str) -> list[tuple[str, Any, Any]]:
    ours, theirs = ({s: item for s, item, kind in parts(v) if kind not in left_out} for v in (a, b))
    return [(step, ours.get(step, _ABSENT), theirs.get(step, _ABSENT)) for step in ours | theirs]


def _first_difference(
    path: str, a: Any, b: Any, seen: dict[Any, Any]
) -> tuple[str, Any, Any] | None:
    """Walk two objects side by side. `seen` keeps each pair alive, so that its ids stay its own."""
    queue = deque([(path, a, b)])
    while queue:
        path, a, b = queue.popleft()
        if a is b or id(a) in seen or (id(a), id(b)) in seen:
            continue
        inside = (
            [] if issubclass(type(a), (set, frozenset, *_BY_VALUE)) else _paired(a, b, "global")
        )
        if not _alike(a, b, bool(inside)):
            return path, a, b
        if inside:
            seen[id(a), id(b)] = a, b
            queue.extend((path + step, one, other) for step, one, other in inside)
    return None


def _alike(a: Any, b: Any, has_parts: bool) -> bool:
    """Whether two objects are equal, apart from what they hold."""
    kinds = type(a), type(b)
    if all(issubclass(kind, list | tuple) for kind in kinds):
        return True
    if all(issubclass(kind, int | float | np.number) for kind in kinds):
        return not differs("", a, b)
    if kinds[0].__name__ != kinds[1].__name__:
        return False
    if kinds[0] is types.FunctionType:
        return _code(a.__code__) == _code(b.__code__)
    if issubclass(kinds[0], type | types.BuiltinFunctionType | torch_private.Operator):
        return a.__name__ == b.__name__
    if issubclass(kinds[0], set | frozenset):  # objects in a set have no order to pair them by
        return len(a) == len(b) and all(type(item).__eq__ is object.__eq__ for item in a - b)
    has_value = kinds[0].__eq__ is not object.__eq__ and not issubclass(kinds[0], CONTAINERS)
    if issubclass(kinds[0], _BY_VALUE) or (has_value and not has_parts):
        with contextlib.suppress(Exception):  # an == that raises, as that of packed weights does
            return not differs("", a, b)
    return True


def _code(code: types.CodeType) -> tuple[Any, ...]:
    """What a function does, wherever it was written."""
    constants = [_code(c) if isinstance(c, types.CodeType) else c for c in code.co_consts]
    return code.co_code, code.co_names, constants
