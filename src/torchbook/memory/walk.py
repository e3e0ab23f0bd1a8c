"""Everything that a module holds, whether or not it is in the state dict.

That is its parameters, buffers and other attributes, and also whatever its hooks and functions
refer to. None of the module's own code is run.
"""

import contextlib
import dis
import functools
import logging
import types
import weakref
from collections import deque
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from . import torch_private
from .ties import shared

_PLAIN = frozenset({type(None), bool, int, float, complex, str, bytes, torch.dtype, torch.device})
_OPAQUE = (type, types.ModuleType, logging.Logger, torch.fx.Graph, torch_private.Operator)
_COLLECTIONS = (list, tuple, set, frozenset, deque)
_BOUND = (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType)


class Holding(NamedTuple):
    path: str
    value: Any
    registered: bool = False  # reached through parameters, buffers and submodules alone
    caller: str = ""  # the path of the hook or function through which it was reached, if any
    is_global: bool = False  # reached through a global variable or a class, which no copy can own

    def is_a(self, *kinds: type) -> bool:
        return issubclass(type(self.value), kinds)  # isinstance would look through a weak proxy

    @property
    def name(self) -> str:
        return f"`{self.path}`" if self.path else "the module itself"

    @property
    def has_memory(self) -> bool:
        return self.is_a(torch.Tensor, np.ndarray)


def holdings(root: Any, stop_at: Container[int] = ()) -> list[Holding]:
    """What `root` holds: first the registered, then other attributes, then through functions.

    An object whose id is in `stop_at` is listed, but not entered if a function led to it.
    """
    found: list[Holding] = []
    seen: set[int] = set()
    registered = deque([Holding("", root, registered=True)])
    attributes: deque[Holding] = deque()
    called: deque[Holding] = deque()
    while queue := registered or attributes or called:
        held = queue.popleft()
        fresh = id(held.value) not in seen
        if fresh or (held.caller and (held.has_memory or held.is_a(nn.Module))):
            found.append(held)
        if not fresh or (held.caller and id(held.value) in stop_at):
            continue
        seen.add(id(held.value))
        for step, value, kind in _parts(held.value):
            if type(value) in _PLAIN:
                continue
            if held.is_global and not _followed_from_a_global(value):
                continue
            path = (held.path + step).removeprefix(".")
            refers = callable(value) and not issubclass(type(value), nn.Module)
            caller = held.caller or (path if refers or type(value) is weakref.ProxyType else "")
            if kind == "global":
                called.append(Holding(path, value, False, caller, True))
            elif caller:
                called.append(Holding(path, value, False, caller, held.is_global))
            elif kind == "registered" and held.registered:
                registered.append(Holding(path, value, True))
            else:
                attributes.append(Holding(path, value))
    return found


def links(original: list[Holding], copy: list[Holding]) -> Iterator[tuple[Holding, Holding]]:
    """Pairs (in the copy, in the original) that are one module, or that share bytes.

    What a function of the copy finds through a global variable counts only if the original has
    registered it: a table that both read from a global belongs to neither.
    """
    ours = [held for held in original if not held.is_global]
    own = {id(held.value) for held in copy if not held.caller}
    theirs = [held for held in copy if not (held.caller and id(held.value) in own)]
    modules = {id(held.value): held for held in reversed(ours) if held.is_a(nn.Module)}
    pairs = [(held, modules[id(held.value)]) for held in theirs if id(held.value) in modules]
    ours, theirs = ([held for held in side if held.has_memory] for side in (ours, theirs))
    for mine, first in shared([h.value for h in ours], [h.value for h in theirs]).items():
        pairs.append((theirs[mine], ours[first]))
    return (pair for pair in pairs if pair[1].registered or not pair[0].is_global)


def referent(reference: Any) -> Any:
    """What a weak reference or proxy points to, or None if that is gone."""
    if type(reference) not in weakref.ProxyTypes:
        return reference()
    with contextlib.suppress(ReferenceError, AttributeError):
        return reference.__repr__.__self__
    return None


def _parts(value: Any) -> Iterator[tuple[str, Any, str]]:
    """What `value` refers to directly: the step of the path, the object, and the kind of step."""
    kind = type(value)
    if issubclass(kind, _OPAQUE):
        return
    if issubclass(kind, nn.Module):
        yield from _module_parts(value)
    elif kind is types.FunctionType:
        yield from _function_parts(value)
    elif issubclass(kind, (weakref.ref, *weakref.ProxyTypes)):
        yield "()", referent(value), ""
    elif issubclass(kind, _BOUND):
        yield ".__self__", value.__self__, ""
        yield ".__func__", getattr(value, "__func__", None), ""
    else:
        if issubclass(kind, dict):
            for key, item in dict.items(value):
                if type(key) not in _PLAIN:
                    yield ".keys()", key, ""
                if type(item) not in _PLAIN:
                    yield f"[{key!r}]" if type(key) in _PLAIN else "[...]", item, ""
        elif issubclass(kind, _COLLECTIONS):
            yield from ((f"[{i}]", v, "") for i, v in enumerate(value) if type(v) not in _PLAIN)
        yield from ((f".{name}", item, "") for name, item in attributes_of(value).items())


def _module_parts(module: nn.Module) -> Iterator[tuple[str, Any, str]]:
    for registry in torch_private.registries(module):
        for name, item in registry.items():
            yield f".{name}", item, "registered"
    if isinstance(module, torch.jit.ScriptModule):
        return
    for name, item in attributes_of(module).items():
        if name not in torch_private.BOOKKEEPING:
            if name != torch_private.COMPILER_CONTEXT:
                yield f".{name}", item, ""
        elif name in torch_private.HOOKS:  # by position: a hook's own number varies from run to run
            yield from ((f".{name}[{i}]", hook, "") for i, hook in enumerate(item.values()))
    forward = getattr(type(module), "forward", None)
    if type(forward) is types.FunctionType and not type(module).__module__.startswith("torch."):
        yield ".forward", forward, "global"


def _function_parts(function: types.FunctionType) -> Iterator[tuple[str, Any, str]]:
    if (inner := torch_private.uncompiled(function)) is not None:
        yield ".__wrapped__", inner, ""
        return
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # a variable that is not yet assigned
            yield f".<{name}>", cell.cell_contents, ""
    yield ".__defaults__", function.__defaults__, ""
    yield ".__kwdefaults__", function.__kwdefaults__, ""
    yield from ((f".{name}", item, "") for name, item in vars(function).items())
    for name, *attributes in _globals_read(function.__code__):
        value = function.__globals__.get(name)
        for attribute in attributes:  # `trainer.model` is followed; all of `trainer` is not
            if _followed_from_a_global(value):
                break
            value = attributes_of(value).get(attribute)
        if type(value) is types.FunctionType and value.__globals__ is not function.__globals__:
            continue  # a library's function
        if _followed_from_a_global(value):
            yield f".<{name}>", value, "global"


def _followed_from_a_global(value: Any) -> bool:
    callables = (types.FunctionType, functools.partial, weakref.ref, *_BOUND)
    kinds = (nn.Module, torch.Tensor, np.ndarray, dict, *_COLLECTIONS, *callables)
    return issubclass(type(value), kinds)


@functools.lru_cache(maxsize=4096)
def _globals_read(code: types.CodeType) -> list[list[str]]:
    """Each global variable that the code reads, with the attributes it then takes from it."""
    chains: list[list[str]] = []
    chain: list[str] = []
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            chains.append(chain := [instruction.argval])
        elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            chain.append(instruction.argval)
        elif instruction.opname != "EXTENDED_ARG":
            chain = []
    inner = [constant for constant in code.co_consts if isinstance(constant, types.CodeType)]
    return chains + [chain for each in inner for chain in _globals_read(each)]


def attributes_of(value: Any) -> dict[str, Any]:
    """The object's `__dict__` and slots, read without calling its properties or `__getattr__`."""
    found: dict[str, Any] = {}
    with contextlib.suppress(AttributeError, TypeError):
        found.update(object.__getattribute__(value, "__dict__"))
    for owner in type(value).__mro__:
        if "__slots__" in vars(owner) or owner is functools.partial:
            for name, slot in vars(owner).items():
                if type(slot) is types.MemberDescriptorType:
                    with contextlib.suppress(AttributeError):
                        found[name] = slot.__get__(value)
    return found
