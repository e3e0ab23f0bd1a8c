"""A module or a nested state dict, flattened into entries with dotted keys."""

from argparse import Namespace
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from enum import Enum
from types import SimpleNamespace
from typing import Any

import torch
from torch import nn

from ...memory import Array
from ...memory.walk import Holding, holdings


class Side:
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
            self._flatten(join(key, str(name)), item)
        self._inside.remove(id(value))

    def holdings(self, enter: Callable[[Holding], bool] = lambda held: True) -> list[Holding]:
        found = [Holding(k, v, True) for k, v in self.entries.items() if isinstance(v, Array)]
        listed = {id(held.value) for held in found}
        for key, module in self.modules.items():
            for held in holdings(module, enter):
                if held.caller or id(held.value) not in listed:
                    caller = held.caller and join(key, held.caller)
                    found.append(held._replace(path=join(key, held.path), caller=caller))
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


def join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix and name else prefix or name
