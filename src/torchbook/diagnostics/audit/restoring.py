"""Put back all that running a model may have changed."""

import contextlib
import random
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...memory import strided_parts, torch_private
from ...memory.walk import attributes_of, holdings
from ...support.randomness import RandomState
from .data import data_in, is_record


@contextlib.contextmanager
def preserved(model: nn.Module, inputs: Any, loss: Any = None) -> Iterator[None]:
    """On leaving, put back the attributes, values and generators of these, and random state.

    Every object keeps its identity and every tensor its memory, so optimizers and views hold.
    """
    # A layer that only a hook or a closure holds may run too, and update its statistics.
    modules = [h.value for h in holdings(model) if h.is_a(nn.Module) and not h.is_global]
    modules += [h.value for h in holdings(loss) if h.is_a(nn.Module)]
    found = data_in(SimpleNamespace(roots=[modules, inputs]))
    held = [h.value for h in found if not h.is_a(*weakref.ProxyTypes)]
    tensors = [t for t in held if isinstance(t, Tensor) and not nn.parameter.is_lazy(t)]
    with contextlib.ExitStack() as stack:
        stack.callback(RandomState(tensor.device for tensor in tensors).restore)
        # A backward pass that the caller has yet to run checks these counters.
        counted = tuple(tensor for tensor in tensors if not tensor.is_inference())
        stack.enter_context(torch_private.preserved_versions(counted))
        for tensor in counted:
            stack.callback(_tensor_undo(tensor))
        for value in held:
            for undo in _undo(value):
                stack.callback(undo)
        yield


def _tensor_undo(tensor: Tensor) -> Callable[[], None]:
    data = tensor.data
    parts = [(part, part.clone()) for part in strided_parts(data) if not part.is_meta]
    leaf, requires_grad = tensor.is_leaf, tensor.requires_grad
    grad = tensor.grad if leaf else None

    def undo() -> None:
        for part, saved in parts:
            if not torch.equal(part, saved) and 0 not in part.stride():
                part.copy_(saved)
        if leaf:
            if type(data) is Tensor and data.layout == torch.strided and not data.is_nested:
                tensor.data = data  # forward may have rebound it
            if not tensor.is_leaf:  # forward accumulated into it in place
                tensor.detach_()
            tensor.requires_grad, tensor.grad = requires_grad, grad

    return undo


def _undo(value: Any) -> Iterator[Callable[[], Any]]:
    if isinstance(value, torch.Generator):
        yield partial(value.set_state, value.get_state())
    elif isinstance(value, np.random.RandomState):
        yield partial(value.set_state, value.get_state(legacy=False))
    elif isinstance(value, np.random.Generator):
        yield partial(setattr, value.bit_generator, "state", value.bit_generator.state)
    elif type(value) is random.Random:
        yield partial(value.setstate, value.getstate())
    elif isinstance(value, np.ndarray):
        if value.flags.writeable and not isinstance(value, np.memmap):  # a file may be vast
            yield partial(np.copyto, value, value.copy())
    elif isinstance(value, dict):
        yield partial(_refill, value, dict(value))
    elif isinstance(value, list | set | deque):
        yield partial(_refill, value, list(value))
    elif is_record(value):
        own = getattr(value, "__dict__", None)
        if isinstance(own, dict):
            yield partial(_refill, own, dict(own))
        for name, item in attributes_of(value).items():
            if name not in (own or ()):
                yield partial(_reset_slot, value, name, item)
        if isinstance(value, nn.Module):
            yield partial(setattr, value, "training", value.training)  # TorchScript keeps its own
            for name in torch_private.BOOKKEEPING:  # its registries and its hooks
                yield from _undo(vars(value).get(name))


def _reset_slot(owner: Any, name: str, saved: Any) -> None:
    if attributes_of(owner).get(name) is not saved:
        object.__setattr__(owner, name, saved)


def _refill(container: Any, saved: Any) -> None:
    """Write only if something changed: some containers are read-only."""

    def identities(items: Any) -> list[int]:
        return [id(item) for item in ([*items, *items.values()] if is_dict else items)]

    is_dict = isinstance(container, dict)
    if identities(container) != identities(saved):
        container.clear()
        (container.update if isinstance(container, dict | set) else container.extend)(saved)
