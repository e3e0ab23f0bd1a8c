"""The data within a model, its inputs or its outputs.

Unlike `cloning.holdings`, this walk enters no function, global or optimizer, and stops a few
objects deep: an audit copies what it finds, in order to put it back.
"""

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn

from ...memory import torch_private
from ...memory.walk import attributes_of

_PLAIN = (str, bytes, int, float, bool, type(None))
_HOPS = 3  # how many objects deep to look, other than modules and containers


def walk(root: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each object reachable from `root`, once, with its shortest path: `blocks.0.extra['gain']`."""
    queue, seen = deque([(name, root, 0)]), {}
    while queue:
        path, value, hops = queue.popleft()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        yield path, value
        dot = f"{path}." if path else ""
        children: Iterable[tuple[str, Any]] = ()
        if isinstance(value, nn.Module):
            registries = torch_private.registries(value)
            own = {k: v for k, v in vars(value).items() if not any(v is r for r in registries)}
            registered = [pair for registry in registries for pair in registry.items()]
            children = ((dot + key, item) for key, item in [*registered, *own.items()])
        elif isinstance(value, dict):
            children = ((f"{path}[{_key(key)}]", item) for key, item in value.items())
        elif isinstance(value, list | tuple | set | deque):
            children = ((f"{path}[{index}]", item) for index, item in enumerate(value))
        elif is_record(value) and hops < _HOPS:
            children = ((dot + key, item) for key, item in attributes_of(value).items())
            hops += 1
        queue.extend((at, item, hops) for at, item in children if not isinstance(item, _PLAIN))


def tensors_in(root: Any, name: str = "") -> dict[str, Tensor]:
    return {path: value for path, value in walk(root, name) if isinstance(value, Tensor)}


def _key(key: Any) -> str:
    return repr(key) if isinstance(key, _PLAIN) else f"<{type(key).__name__}>"


def is_record(value: Any) -> bool:
    """Whether to look inside: not into functions, classes, loggers, files, threads and the like."""
    if isinstance(value, Tensor | type | torch.optim.Optimizer):
        return False
    package = type(value).__module__.partition(".")[0]
    return isinstance(value, SimpleNamespace) or package not in sys.stdlib_module_names
