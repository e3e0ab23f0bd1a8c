"""From what `runtime/facts.cpp` says of a running cell's variables to Python objects that are laid
out in the same way, so that `tb.show` can draw them."""

import functools
import json
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..display.picture import Picture
from ..display.show import draw
from .probes import arguments

MARK = "\ufdd0"  # in the program's output, where the next file of facts belongs
Node = dict[str, Any]


class Facts:
    """`named` has a tensor for each tensor, and a dict for each module, optimizer or container."""

    def __init__(self, file: Path) -> None:
        facts = json.loads(file.read_bytes())
        self.first_line, self.last_line = facts["lines"]  # 0 unless this is a step
        self.skipped: bool = facts["skipped"]
        self._nodes, self._storages = facts["nodes"], facts["storages"]
        self._memory = _memory(self._storages)
        self._made: dict[int, Any] = {}
        self._origins: dict[int, tuple[int, int]] = {}
        names = arguments(facts["names"])
        if len(names) != len(facts["roots"]):
            names = [f"argument {at}" for at, _ in enumerate(facts["roots"], 1)]
        with torch.inference_mode(False), torch.enable_grad():
            self.named: dict[str, Any] = {
                self._marked(name, root): {} if root < 0 else self._make(root)
                for name, root in zip(names, facts["roots"], strict=True)
            }

    def picture(self) -> Picture:
        return draw(self.named)

    def identify(self, tensor: Any) -> tuple[Hashable, int]:
        """The C++ object for which `tensor` stands, and the address of its first element."""
        return self._origins[id(tensor)]

    def _marked(self, name: str, number: int) -> str:
        storage = self._nodes[number].get("storage") if number >= 0 else None
        return f"{name} (memory freed)" if storage and self._storages[storage]["freed"] else name

    def _make(self, number: int) -> Any:
        if number not in self._made:
            node = self._nodes[number]
            if "storage" in node:
                self._made[number] = self._tensor(node)
            else:
                entries = self._made[number] = {}
                for key, child in self._entries(node).items():
                    entries[self._marked(key, child)] = self._make(child)
        return self._made[number]

    def _entries(self, node: Node) -> dict[str, int]:
        """A module's member is named only where it is not what the module has registered."""
        if node["kind"] != "module":
            return {key: child for key, child, _ in node["links"]}
        registered = {key: child for key, child, is_member in node["links"] if not is_member}
        members: dict[str, int] = {}
        for key, child, is_member in node["links"]:
            members.update(self._items(key, child) if is_member else ())
        entries = {}
        for key, child in registered.items():
            if members.get(key, child) == child:
                entries[key] = child
            else:
                entries |= {f"{key} (registered)": child, f"{key} (member)": members.pop(key)}
        known = set(registered.values())
        return entries | {f"{k} (unregistered)": c for k, c in members.items() if c not in known}

    def _items(self, key: str, number: int) -> Iterator[tuple[str, int]]:
        """A member itself, or the items of one that is a container."""
        if self._nodes[number]["kind"] != "group" or key.count(".") > 3:
            yield key, number
        else:
            for inner, child, _ in self._nodes[number]["links"]:
                yield from self._items(f"{key}.{inner}", child)

    def _tensor(self, node: Node) -> torch.Tensor:
        storage = self._memory[node["storage"]]
        tensor = torch.empty(0, dtype=getattr(torch, node["dtype"]), device=storage.device)
        tensor.set_(storage, node["offset"], node["shape"], node["strides"])
        if node["kind"] != "Tensor":
            tensor = tensor.as_subclass(_titled(node["kind"]))
        if "targets" in node:
            start = torch.zeros((), requires_grad=True)
            tensor = _Computed.apply([tensor], start, *map(self._make, node["targets"]))
        else:
            tensor.requires_grad_(node["requires_grad"])
        address = self._storages[node["storage"]]["address"] + node["offset"] * tensor.itemsize
        self._origins[id(tensor)] = node["identity"], address
        return tensor


class _Computed(torch.autograd.Function):
    """Gives a tensor a graph that leads to the other arguments."""

    @staticmethod
    def forward(context: Any, boxed: list[torch.Tensor], *targets: torch.Tensor) -> torch.Tensor:
        return boxed[0]


@functools.cache
def _titled(kind: str) -> type[torch.Tensor]:
    return type(kind, (torch.Tensor,), {})


def _memory(storages: dict[str, Node]) -> dict[str, torch.UntypedStorage]:
    """Storages that overlap as the program's do. Only their first bytes are ever written."""
    made, stretches = {}, list[tuple[int, int, list[str]]]()
    for key, storage in sorted(storages.items(), key=lambda item: item[1]["address"]):
        start, stop = storage["address"], storage["address"] + storage["size"]
        if not start or start == stop:
            made[key] = torch.UntypedStorage(storage["size"], device="meta" if stop else "cpu")
        elif stretches and start < stretches[-1][1]:
            low, high, keys = stretches.pop()
            stretches.append((low, max(high, stop), [*keys, key]))
        else:
            stretches.append((start, stop, [key]))
    for low, high, keys in stretches:
        whole = np.zeros(high - low, np.uint8)
        for key in keys:
            storage = storages[key]
            part = whole[storage["address"] - low :][: storage["size"]]
            part[: len(storage["head"])] = storage["head"]
            made[key] = torch.from_numpy(part).untyped_storage()
    return made
