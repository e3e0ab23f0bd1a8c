"""`clone`: `copy.deepcopy`, taught the things that it shares, breaks or raises on."""

import copy
import functools
import pickle
import sys
import types
import weakref
from collections import deque
from typing import Any, TypeVar

import torch
from torch import fx, nn
from torch.nn.parameter import is_lazy
from torch.nn.utils import parametrize

from ..memory import torch_private
from ..memory.ties import copy_together
from ..memory.walk import Holding, attributes_of, holdings, links, outside, referent
from ..support.wording import first_lines

M = TypeVar("M", bound=nn.Module)
# From Python 3.14, deepcopy returns these without asking its memo. So they are replaced afterwards.
_REFERRING = {types.FunctionType, types.BuiltinFunctionType, weakref.ref}


def clone(module: M) -> M:
    """Return a deep copy of `module` that shares no state with it.

    >>> online = nn.Linear(4, 2)
    >>> target = clone(online).requires_grad_(False)
    >>> torch.equal(target.weight, online.weight), online.weight.requires_grad
    (True, True)

    Unlike `copy.deepcopy`, it keeps tensors tied that are tied through views, detaches stored
    activations, and makes hooks and closures refer to the copy. If an attribute cannot be copied,
    or would still refer to `module`, it raises a ValueError that names it. Taught in lesson 2.
    """
    if not isinstance(module, nn.Module):
        raise TypeError(
            f"clone: expected a torch.nn.Module, found {type(module).__name__}. "
            "For a state dict, use copy.deepcopy; for a tensor, .detach().clone()."
        )
    original = holdings(module)
    with torch.inference_mode(False), torch.no_grad():
        memo = _Memo([held for held in original if not held.is_global])
        try:
            twin = copy.deepcopy(module, memo)
            memo.replace_references()
        except Exception as error:
            raise ValueError(
                f"clone: cannot copy {memo.latest.name}, a {type(memo.latest.value).__name__} "
                f"({error}). Remove it before cloning, or give its class a __deepcopy__."
            ) from error
    layers = {id(held.value): held.value for held in original if held.is_a(nn.Module)}
    for key in layers.keys() & memo.keys():
        _finish_module(layers[key], memo[key])
    _refuse_links(original, twin)
    return twin


class _Memo(dict[int, Any]):
    """deepcopy asks its memo for each object before it copies it. This one answers for the
    objects that deepcopy would get wrong."""

    def __init__(self, found: list[Holding]) -> None:
        self.known = {id(held.value): held for held in reversed(found)}
        self.latest = found[0]
        self.references: dict[int, Any] = {}  # the copies of the objects in _REFERRING
        tensors = {
            id(held.value): held.value
            for held in found
            if held.is_a(torch.Tensor) and _is_ordinary(held.value)
        }
        self.data = dict(zip(tensors, copy_together(list(tensors.values())), strict=True))
        for held in found:  # Module.compile() is bound to the original, so the copy runs eagerly
            if held.is_a(nn.Module) and (call := torch_private.compiled_call(held.value)):
                self[id(call)] = self.references[id(call)] = None

    def __contains__(self, key: Any) -> bool:
        if key in self.known and not super().__contains__(key):
            held = self.latest = self.known[key]
            if not _refers([held.value]) and (made := self._special(held)) is not NotImplemented:
                self[key] = made
        return super().__contains__(key)

    def get(self, key: int, default: Any = None) -> Any:
        """How deepcopy asks before Python 3.15."""
        return self[key] if self.__contains__(key) else default

    def replace_references(self) -> None:
        """Give each copied container and object the copies of its functions and weak references."""
        done = {id(self)}  # under which deepcopy lists the originals
        while pending := self.keys() - done:
            done |= pending
            for made in (self[key] for key in pending if id(self[key]) not in self.known):
                if issubclass(type(made), list | deque) and _refers(made):
                    for at, item in enumerate(list(made)):
                        made[at] = self._reference(item)
                elif issubclass(type(made), dict) and _refers([*made, *made.values()]):
                    for key in list(made):
                        made[self._reference(key)] = self._reference(made.pop(key))
                for name, item in attributes_of(made).items():
                    if self._reference(item) is not item:
                        object.__setattr__(made, name, self._reference(item))

    def _copy(self, value: Any) -> Any:
        return self._reference(value) if type(value) in _REFERRING else copy.deepcopy(value, self)

    def _reference(self, value: Any) -> Any:
        key = id(value)
        if type(value) in _REFERRING and key in self.known and key not in self.references:
            self.references[key] = self._special(self.known[key])
        return self.references.get(key, value)

    def _special(self, held: Holding) -> Any:
        value = held.value
        if held.is_a(torch.Tensor):
            return self._tensor(value)
        if held.is_a(torch.ScriptObject):  # packed weights, whose own __deepcopy__ shares the bias
            return pickle.loads(pickle.dumps(value))
        if held.is_a(types.ModuleType):
            return value
        if held.is_a(types.FunctionType):
            return self._function(value)
        if held.is_a(types.MethodType):
            return types.MethodType(self._copy(value.__func__), self._copy(value.__self__))
        if held.is_a(types.BuiltinMethodType, types.MethodWrapperType):
            owner = self._copy(value.__self__) if id(value.__self__) in self.known else None
            is_same = owner is None or owner is value.__self__
            return value if is_same else getattr(owner, value.__name__)
        if type(value) is functools.partial:
            self[id(value)] = functools.partial(value.func)
            self[id(value)].__setstate__(tuple(map(self._copy, value.__reduce__()[2])))
            return self[id(value)]
        if held.is_a(tuple, set, frozenset) and _refers(value):
            return getattr(value, "_make", type(value))(map(self._copy, value))
        if held.is_a(weakref.ref, *weakref.ProxyTypes):
            return self._weak(value)
        if torch_private.uncompiled(value) is not None:
            return self._compiled(value)
        return self._traced(value) if held.is_a(fx.GraphModule) else NotImplemented

    def _tensor(self, tensor: torch.Tensor) -> Any:
        if is_lazy(tensor):
            lazy: Any = type(tensor)
            made = lazy(tensor.requires_grad, tensor.data.device, tensor.data.dtype)
        elif id(tensor) in self.data:
            data, base = self.data[id(tensor)], torch_private.view_base(tensor)
            if tensor.is_leaf:
                made = torch_private.as_subclass(type(tensor), data, tensor.requires_grad)
            elif base is not None and base.is_leaf and id(base) in self.data:
                made = _view_of(self._copy(base), data)
            else:
                made = data
        elif not tensor.is_leaf or type(tensor) is torch.Tensor:
            made = tensor.detach().clone().requires_grad_(tensor.is_leaf and tensor.requires_grad)
        elif type(tensor) is nn.Parameter:
            made = nn.Parameter(tensor.detach().clone(), tensor.requires_grad)
        else:
            return NotImplemented
        self[id(tensor)] = made
        vars(made).update({name: self._copy(item) for name, item in vars(tensor).items()})
        return made

    def _function(self, function: types.FunctionType) -> types.FunctionType:
        """The same code, with variables of its own."""
        keeps = function.__closure__ or function.__defaults__ or function.__kwdefaults__
        if torch_private.uncompiled(function) is not None or not (keeps or vars(function)):
            return function
        home = sys.modules.get(function.__module__)
        if getattr(home, function.__name__, None) is function and not _has_state(function):
            return function  # such as F.relu, which others recognise, and pickle, by identity
        cells = function.__closure__ or ()
        unfilled = [cell for cell in cells if id(cell) not in self]
        self.update({id(cell): types.CellType() for cell in unfilled})
        closure = tuple(self[id(cell)] for cell in cells)
        made = types.FunctionType(function.__code__, function.__globals__, closure=closure)
        self.references[id(function)] = made
        for name in ("__name__", "__qualname__", "__module__", "__doc__", "__annotations__"):
            setattr(made, name, getattr(function, name))
        for name in ("__defaults__", "__kwdefaults__", "__dict__"):
            setattr(made, name, self._copy(getattr(function, name)))
        for cell in unfilled:
            try:
                contents = cell.cell_contents
            except ValueError:  # a variable that is not yet assigned
                continue
            self[id(cell)].cell_contents = self._variable(contents)
        return made

    def _variable(self, value: Any) -> Any:
        """A closure's variable. A log file or a decorator's context has no copy, and needs none."""
        try:
            return self._copy(value)
        except Exception:
            if _has_state(value):
                raise
            self[id(value)] = value
            return value

    def _weak(self, reference: Any) -> Any:
        """Point to the copy. Nothing would keep alive the copy of an object outside the module."""
        target = referent(reference)
        owner = target.__self__ if type(reference) is weakref.WeakMethod and target else target
        if id(owner) not in self.known or self.known[id(owner)].caller:
            return reference
        make = weakref.proxy if type(reference) in weakref.ProxyTypes else type(reference)
        return make(self._copy(target))

    def _compiled(self, wrapper: Any) -> nn.Module:
        made = self[id(wrapper)] = object.__new__(type(wrapper))
        inner = self._copy(torch_private.uncompiled(wrapper))
        made.__init__(inner, getattr(wrapper, torch_private.COMPILER_CONTEXT))
        vars(made).update({k: self._copy(v) for k, v in vars(wrapper).items() if "_hook" in k})
        return made

    def _traced(self, module: fx.GraphModule) -> fx.GraphModule:
        """Its own __deepcopy__ keeps only the attributes that the graph uses."""
        made = self[id(module)] = fx.GraphModule.__new__(type(module))
        type(made).__name__ = type(module).__name__
        vars(made).update({name: self._copy(item) for name, item in vars(module).items()})
        made.graph = made.graph  # which makes it the graph's owner, and writes its forward
        return made


def _refers(items: Any) -> bool:
    return not _REFERRING.isdisjoint(map(type, items))


def _has_state(value: Any) -> bool:
    return any(held.is_a(nn.Module, torch.Tensor) for held in holdings(value) if not held.is_global)


def _is_ordinary(tensor: torch.Tensor) -> bool:
    """Whether the tensor is a view of one block of memory, and has no copying rules of its own."""
    kind = type(tensor)
    return (
        kind.__deepcopy__ in (torch.Tensor.__deepcopy__, nn.Parameter.__deepcopy__)
        and kind.__torch_dispatch__ is torch.Tensor.__torch_dispatch__
        and not is_lazy(tensor)
        and tensor.layout == torch.strided
        and not (tensor.is_quantized or tensor.is_nested)
    )


def _view_of(base: torch.Tensor, data: torch.Tensor) -> torch.Tensor:
    """`data` as autograd's view of `base`, so that `self.wt = self.w.t()` still trains `w`."""
    with torch.enable_grad():
        if base.is_complex() and not data.is_complex():
            base = torch.view_as_real(base)
        if base.dtype != data.dtype or not data.numel():
            return data
        view = base.as_strided(data.shape, data.stride(), data.storage_offset())
        return view.conj() if data.is_conj() else view


def _finish_module(module: nn.Module, made: nn.Module) -> None:
    if isinstance(module, torch.jit.ScriptModule):  # copied by C++, which keeps no such flags
        for ours, theirs in zip(module.parameters(), made.parameters(), strict=True):
            theirs.requires_grad_(ours.requires_grad)
    elif made is not module and "parametrizations" in torch_private.registries(made)[2]:
        # `weight` is a property of a class made for the original alone. It caches under the
        # original's id, and removing the parametrization from either module deletes it for both.
        kind = type(made)
        if names := [name for name in vars(kind) if parametrize.is_parametrized(made, name)]:
            members = {name: member for name, member in vars(kind).items() if name not in names}
            made.__class__ = type(kind.__name__, kind.__bases__, members)
        for name in names:
            torch_private.add_parametrized_property(made, name)


def _refuse_links(original: list[Holding], twin: nn.Module) -> None:
    problems: dict[str, str] = {}
    for held, source in links(original, holdings(twin, outside(original))):
        if source.caller and (held.is_global or "()" in held.path):
            continue  # both refer to something that neither owns
        if held.is_global:
            why = "through a global variable or its class. Use `self`, or the hook's first argument"
        elif held.caller:
            why = "and cannot be rebuilt. Remove it, clone, then add it to each module"
        else:
            why = "because a __deepcopy__ or __reduce__ shares it. Make that method copy it"
        problem = f"{held.name} would still reach the original ({source.name}) {why}."
        problems.setdefault(held.caller or held.path, problem)
    if problems:
        lines = ["clone: no independent copy can be made.", *first_lines([*problems.values()], 10)]
        raise ValueError("\n  ".join(lines))
