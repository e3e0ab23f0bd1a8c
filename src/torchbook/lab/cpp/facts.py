"""From what `runtime/facts.cpp` says of a running cell's variables to Python objects that are laid
out in the same way, so that `tb.show` can draw them."""

import functools
import json
from collections.abc import Callable, Hashable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from ...diagnostics.watch.changes import Reading
from ...memory import torch_private
from ..display.picture import Picture
from ..display.show import draw
from .probes import arguments

MARK = "\ufdd0"  # in the program's output, where the next file of facts belongs
Node = dict[str, Any]
_STAND_INS: dict[str, Callable[[], Any]] = {
    "module": torch.nn.Module,
    "optimizer": lambda: object.__new__(torch.optim.Optimizer),
    "object": SimpleNamespace,
    "group": dict,
    "sealed": object,  # none of its members could be read
}


class Facts:
    """`named` has a stand-in for each variable: a tensor, module, optimizer, dict or object."""

    def __init__(self, file: Path) -> None:
        facts = json.loads(file.read_bytes())
        self.first_line, self.last_line = facts["lines"]  # 0 unless this is a step
        self.skipped: bool = facts["skipped"]
        self._nodes, self._storages = facts["nodes"], facts["storages"]
        self._memory = _memory(self._storages)
        self._made: dict[int, Any] = {}
        self._origins: dict[int, tuple[int, Reading]] = {}
        names = arguments(facts["names"])
        if len(names) != len(facts["roots"]):
            names = [f"argument {at}" for at, _ in enumerate(facts["roots"], 1)]
        with torch.inference_mode(False), torch.enable_grad():
            self.named: dict[str, Any] = {
                self._marked(name, root): None if root < 0 else self._make(root)
                for name, root in zip(names, facts["roots"], strict=True)
            }

    def picture(self) -> Picture:
        return draw(self.named)

    def identify(self, tensor: Any) -> Hashable:
        """The C++ object for which `tensor` stands."""
        return self._origins[id(tensor)][0]

    def read(self, tensor: Any) -> Reading:
        return self._origins[id(tensor)][1]

    def _marked(self, name: str, number: int) -> str:
        storage = self._nodes[number].get("storage") if number >= 0 else None
        return f"{name} (memory freed)" if storage and self._storages[storage]["freed"] else name

    def _make(self, number: int) -> Any:
        if number in self._made:
            return self._made[number]
        node = self._nodes[number]
        if "storage" in node:
            return self._made.setdefault(number, self._tensor(node))
        made = self._made[number] = _STAND_INS[node["kind"]]()
        links = {key: child for key, child, _ in node["links"]}
        if node["kind"] == "module":
            registered, others = self._module_entries(node)
            torch_private.registries(made)[1].update(self._entries(registered))
            vars(made).update(self._entries(others))
        elif node["kind"] == "optimizer":
            entries = self._entries(links)
            held = [value for key, value in entries.items() if key.startswith("params[")]
            made.param_groups = [{"params": held}]
            made.state = {tensor: entries.get(f"state[{at}]") for at, tensor in enumerate(held)}
        elif node["kind"] == "object":
            vars(made).update(self._entries(links))
        elif node["kind"] == "group":
            entries = self._entries(links)
            is_list = all(map(str.isdecimal, entries))
            made.update({int(key) if is_list else key: item for key, item in entries.items()})
        return made

    def _entries(self, links: dict[str, int]) -> dict[str, Any]:
        return {self._marked(key, child): self._make(child) for key, child in links.items()}

    def _module_entries(self, node: Node) -> tuple[dict[str, int], dict[str, int]]:
        """A module's member is named only where it is not what the module has registered."""
        registered = {key: child for key, child, is_member in node["links"] if not is_member}
        members = {key: child for key, child, is_member in node["links"] if is_member}
        entries = {}
        for key, child in registered.items():
            if members.get(key, child) == child:
                entries[key] = child
            else:
                entries |= {f"{key} (registered)": child, f"{key} (member)": members.pop(key)}
        known = set(registered.values())
        return entries, {f"{k} (unregistered)": c for k, c in members.items() if c not in known}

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
        place = node["identity"], address, *node["shape"], *node["strides"]
        self._origins[id(tensor)] = node["identity"], Reading(place, node["checksum"])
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
