"""What an unpickled value holds, by name. A model holds what its `state_dict()` would return."""

import functools
import re
from collections.abc import Callable
from typing import Any

from .common import MAX_NESTING, Budget, too_deep
from .unpickle import Call, is_tensor


def mapping(entry: Any) -> dict[Any, Any] | None:
    """The items of a dict, or of an object of a subclass of dict."""
    if isinstance(entry, Call):
        return entry.items or None
    return entry if isinstance(entry, dict) else None


class Tree:
    """`read_code` gives the text of a record of a TorchScript archive, or "" if there is none."""

    def __init__(self, budget: Budget, read_code: Callable[[str], str]) -> None:
        self.budget, self.read_code = budget, functools.cache(read_code)

    def children(self, entry: Any) -> dict[str, Any]:
        """Items, elements or attributes. A key such as a tuple is named by its place: `#2`."""
        if (items := mapping(entry)) is not None:
            pairs = list(items.items())
        elif isinstance(entry, list | tuple):
            pairs = list(enumerate(entry))
        elif isinstance(entry, Call) and not is_tensor(entry):
            attributes = _attributes(entry)
            pairs = list(enumerate([*entry.arguments, *entry.appended]))
            pairs += attributes.items() if attributes or not entry.state else [("#", entry.state)]
            for kind in ("_parameters", "_buffers", "_modules"):
                pairs += (mapping(attributes.get(kind)) or {}).items()
        else:
            return {}
        self.budget.spend(len(pairs))
        return {
            str(k) if isinstance(k, str | int) else f"#{i}": v for i, (k, v) in enumerate(pairs)
        }

    def is_module(self, entry: Any) -> bool:
        if not isinstance(entry, Call):
            return False
        return "_modules" in _attributes(entry) or self._declaration(entry) is not None

    def state_dict(self, module: Any, prefix: str = "", depth: int = 1) -> dict[str, Any]:
        """A layer that keeps its weights in a form of its own stands for them, and fails later."""
        if depth > MAX_NESTING:
            raise too_deep("the model")
        if module is None:
            return {}
        opaque = not self.is_module(module) or not (_attributes(module) or module.state == {})
        if opaque or ".quantized." in module.function:
            return {prefix.removesuffix("."): module}
        tensors, submodules = self._members(module)
        self.budget.spend(sum(1 + len(prefix + name) // 64 for name in [*tensors, *submodules]))
        state = {prefix + name: value for name, value in tensors.items() if value is not None}
        for name, submodule in submodules.items():
            state |= self.state_dict(submodule, f"{prefix}{name}.", depth + 1)
        return state

    def _members(self, module: Call) -> tuple[dict[str, Any], dict[str, Any]]:
        """A module's own parameters and persistent buffers, and its submodules."""
        attributes = self.children(_attributes(module))
        if (declaration := self._declaration(module)) is None:
            skipped = attributes.get("_non_persistent_buffers_set")
            if isinstance(skipped, Call):  # before pickle's protocol 4, a set is set([...])
                skipped = self.children(skipped).get("0")
            names = {name for name in self.children(skipped).values() if isinstance(name, str)}
            buffers = self.children(attributes.get("_buffers"))
            tensors = self.children(attributes.get("_parameters"))
            tensors |= {name: value for name, value in buffers.items() if name not in names}
            return tensors, self.children(attributes["_modules"])
        self.budget.spend(len(declaration) // 4)
        declared = re.findall(r'"(.*?)", ', declaration)
        if "__buffers__" not in declaration:  # in early archives, every other tensor is a buffer
            declared += [name for name, value in attributes.items() if is_tensor(value)]
        submodules = {name: value for name, value in attributes.items() if self.is_module(value)}
        return {name: attributes.get(name) for name in declared}, submodules

    def _declaration(self, entry: Call) -> str | None:
        """The lines in which a TorchScript module's class lists its parameters and buffers."""
        if not entry.function.startswith("__torch__."):
            return None
        package, _, name = entry.function.rpartition(".")
        code = self.read_code(f"code/{package.replace('.', '/')}.py")
        self.budget.spend(len(code) // 4096)
        lines = r"\(Module\):\n((?:  __(?:parameters|buffers)__ = .*\n)*)"
        found = re.search(f"class {re.escape(name)}{lines}", code)
        return found[1] if found else None


def _attributes(entry: Call) -> dict[Any, Any]:
    if entry.function.startswith("torch.fx.") and entry.arguments:  # a GraphModule
        return mapping(entry.arguments[0]) or {}
    return mapping(entry.state) or {}
