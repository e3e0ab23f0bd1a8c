"""The one walk over what an object holds, which `show`, `compare`, `audit` and `clone` share.

A module holds its parameters, buffers and other attributes, and also whatever its hooks and
functions refer to. None of the module's own code is run.
"""

import contextlib
import dis
import functools
import inspect
import io
import logging
import types
import weakref
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import fx, nn
from torch.optim import Optimizer

from . import torch_private
from .ties import shared

_PLAIN = frozenset({type(None), bool, int, float, complex, str, bytes, torch.dtype, torch.device})
OPAQUE = (type, types.ModuleType, logging.Logger, io.IOBase, fx.Graph, torch_private.Operator)
_COLLECTIONS = (list, tuple, set, frozenset, deque)
CONTAINERS = (dict, types.MappingProxyType, *_COLLECTIONS)
_BOUND = (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType)


class Holding(NamedTuple):
    path: str
    value: Any
    registered: bool = False  # reached as a state dict's entries are, and named by dotted key
    caller: str = ""  # the path of the hook or function through which it was reached, if any
    is_global: bool = False  # reached through a global variable or a class, which no copy can own
    again: bool = False  # a further name for an object that is already listed
    owner: "Holding | None" = None  # the object through which it was reached

    def is_a(self, *kinds: type) -> bool:
        return issubclass(type(self.value), kinds)  # isinstance would look through a weak proxy

    def owners(self) -> Iterator["Holding"]:
        owner = self.owner
        while owner is not None:
            yield owner
            owner = owner.owner

    @property
    def name(self) -> str:
        return f"`{self.path}`" if self.path else "the module itself"

    @property
    def has_memory(self) -> bool:
        return self.is_a(torch.Tensor, np.ndarray)


def holdings(
    root: Any, enter: Callable[[Holding], bool] = lambda held: True, every_name: bool = False
) -> list[Holding]:
    """What `root` holds: first the registered, then other attributes, then through functions.

    >>> model = nn.Linear(2, 2, bias=False)
    >>> model.extra = [torch.ones(2)]
    >>> [held.path for held in holdings(model) if held.has_memory]
    ['weight', 'extra[0]']

    An object is listed once. A tensor or a module is listed again for each further name that is
    registered, is a module's own attribute, or leads through a function. An object for which
    `enter` is false is listed without what it holds. With `every_name`, repeated containers and
    items are listed again too, and a program's modules and optimizers each count as a root.
    """
    found: list[Holding] = []
    seen: set[int] = set()
    registered = deque([Holding("", root, registered=True)])
    attributes, called = deque[Holding](), deque[Holding]()
    spare_cycles = 100 if every_name else 0  # many would give countless names; then give only one
    while queue := registered or attributes or called:
        held = queue.popleft()
        if id(held.value) not in seen:
            seen.add(id(held.value))
            found.append(held)
        else:
            owner = next(held.owners())
            is_named = every_name or held.registered or held.caller or owner.is_a(nn.Module)
            if is_named and (held.has_memory or held.is_a(nn.Module)):
                found.append(held._replace(again=True))
            is_item = every_name and (held.is_a(*CONTAINERS) or owner.is_a(*_COLLECTIONS))
            if held.caller or not (held.registered or is_item) or held.is_a(Optimizer):
                continue
            is_cycle = any(each.value is held.value for each in held.owners())
            spare_cycles -= is_cycle
            if is_cycle or spare_cycles < 0:
                continue
        entries: list[Holding] = []
        for part in _held_by(held) if enter(held) else ():
            part = _in_a_program(part) if every_name and not held.caller else part
            (entries if part.registered else called if part.caller else attributes).append(part)
        registered.extendleft(reversed(entries))  # depth first, which is a state dict's order
    return found


def _in_a_program(held: Holding) -> Holding:
    """Outside any module, a module is a root, and an object with a `__call__` is no hook."""
    is_hook = held.caller and not inspect.isfunction(type(held.value).__call__)
    if held.is_a(Optimizer) or not (is_hook or any(o.is_a(nn.Module) for o in held.owners())):
        is_root = held.registered or held.is_a(nn.Module, Optimizer)
        return held._replace(registered=is_root, caller="")
    return held


def _held_by(held: Holding) -> Iterator[Holding]:
    for step, value, kind in parts(held.value, held.registered, _PLAIN):
        if type(value) in _PLAIN or (held.is_global and not _followed_from_a_global(value)):
            continue
        path = held.path + step if held.path else step.removeprefix(".")
        refers = callable(value) and not issubclass(type(value), nn.Module)
        caller = held.caller or (path if refers or type(value) is weakref.ProxyType else "")
        registered = held.registered and kind == "registered" and not caller
        is_global = held.is_global or kind == "global"
        yield Holding(path, value, registered, caller, is_global, owner=held)


def outside(original: list[Holding]) -> Callable[[Holding], bool]:
    """For the walk of a copy: list a module of `original` that a function leads to, and stop."""
    own = {id(held.value) for held in original if not held.caller and held.is_a(nn.Module)}
    return lambda held: not (held.caller and id(held.value) in own)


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


def parts(
    value: Any, registered: bool = False, skip: Container[type] = ()
) -> Iterator[tuple[str, Any, str]]:
    """What `value` refers to directly: the step of the path, the object, and the kind of step.

    Items of the types in `skip` are left out of a container, which may have millions.
    """
    kind = type(value)
    if issubclass(kind, OPAQUE):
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
        if registered and (entries := _entries(value)) is not None:
            yield from ((f".{key}", item, "registered") for key, item in entries)
        elif issubclass(kind, dict) or kind is types.MappingProxyType:
            items = value.items() if kind is types.MappingProxyType else dict.items(value)
            for at, (key, item) in enumerate(items):
                if type(item) not in skip:
                    yield f"[{key!r}]" if type(key) in _PLAIN else f".values()[{at}]", item, ""
        elif issubclass(kind, _COLLECTIONS):
            yield from ((f"[{i}]", v, "") for i, v in enumerate(value) if type(v) not in skip)
        if issubclass(kind, dict):
            keys = enumerate(dict.keys(value))
            yield from ((f".keys()[{at}]", key, "") for at, key in keys if type(key) not in _PLAIN)
        yield from ((f".{name}", item, "") for name, item in attributes_of(value).items())


def _entries(value: Any) -> Iterable[tuple[Any, Any]] | None:
    """What a state dict, a list or an optimizer holds, by key."""
    if isinstance(value, Optimizer):
        held = [parameter for group in value.param_groups for parameter in group["params"]]
        entries = [(f"params[{at}]", parameter) for at, parameter in enumerate(held)]
        return entries + [(f"state[{at}]", value.state.get(p)) for at, p in enumerate(held)]
    if isinstance(value, Mapping):
        return value.items()
    return enumerate(value) if isinstance(value, _COLLECTIONS) else None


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
