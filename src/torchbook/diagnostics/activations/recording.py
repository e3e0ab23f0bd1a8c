"""Record a forward pass by watching torch's operations, as C++ has to, since it has no hooks."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from ...memory import torch_private
from ..audit.data import tensors_in
from ..audit.restoring import preserved


def activations(model: nn.Module, /, *inputs: Any, **keywords: Any) -> dict[str, Tensor]:
    """Run `model(*inputs, **keywords)` once, and return the input and output of every layer.

    >>> model = nn.Sequential(nn.Linear(2, 3), nn.ReLU(), nn.Linear(3, 1))
    >>> list(activations(model, torch.ones(2)))
    ['0:input', '0:output', '2:input', '2:output', 'output', 'operations']

    A layer is a module with weights of its own. The model runs in the mode that it is in. It, the
    inputs and the random state are left as they were. Give the result to `compare_activations`.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"activations: expected an nn.Module, found {type(model).__name__}")
    for name, tensor in [*model.named_parameters(), *model.named_buffers()]:
        if nn.parameter.is_lazy(tensor) or tensor.is_meta:
            raise ValueError(f"activations: `{name}` has no values yet. Load or run the model.")
    recorder = _Recorder(model)
    with preserved(model, (inputs, keywords)):
        with _as_written(), recorder:
            result = model(*inputs, **keywords)
        outputs = list(map(_kept, _tensors(result) or tensors_in(result=result).values()))
    if not outputs:
        raise TypeError(f"activations: the model returned no tensor, but a {type(result).__name__}")
    recording = recorder.tensors | {_nth("output", i): t for i, t in enumerate(outputs, 1)}
    lines = [f"{call.name}\t{call.before}\t{call.inside}" for call in recorder.calls]
    text = "\n".join([*lines, f"output\t{recorder.pending}\t"])
    return recording | {"operations": torch.tensor(list(text.encode()), dtype=torch.uint8)}


@contextmanager
def _as_written() -> Iterator[None]:
    """Have each operation arrive whole, and not fused with others or split into smaller ones."""
    fused = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with torch.no_grad(), torch_private.run_eagerly(), torch_private.below_autograd():
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(fused)


@dataclass
class _Call:
    layer: str
    name: str
    before: str
    inside: str = ""
    weights: set[int] = field(default_factory=set)


class _Recorder(torch_private.DispatchMode):  # type: ignore[misc,name-defined]
    """An operation belongs to a layer if it combines that layer's weights with other data."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.tensors: dict[str, Tensor] = {}
        self.calls: list[_Call] = []
        self.counts = Counter[str]()
        self.pending = ""  # the operations since the last layer
        self.embeddings: set[str] = set()
        # The model's tensors, and those computed from them alone, each with the layers that own it.
        self.state: dict[int, list[tuple[Tensor, list[str]]]] = {}
        for prefix, module in model.named_modules(remove_duplicate=False):
            if isinstance(module, nn.Embedding):
                self.embeddings.add(prefix)
            layer = prefix.partition(".parametrizations.")[0]
            for name, parameter in module.named_parameters(recurse=False):
                self._own(parameter, [layer or name])
            for buffer in module.buffers(recurse=False):  # a container's buffer is usually a mask
                self._own(buffer, [] if list(module.children()) or not layer else [layer])

    def _own(self, tensor: Tensor, layers: list[str]) -> None:
        if tensor.layout == torch.strided:
            self.state.setdefault(_block(tensor), []).append((tensor, layers))

    def _owners(self, tensor: Tensor) -> list[str] | None:
        """The layers that own `tensor`, or None if it is data and no part of the state."""
        held = self.state.get(_block(tensor), []) if tensor.layout == torch.strided else []
        same = [layers for known, layers in held if known.data_ptr() == tensor.data_ptr()]
        return sum(same or [layers for _, layers in held], []) if held else None

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        given = [(t, self._owners(t)) for t in _tensors((args, kwargs))]
        data = [tensor for tensor, owners in given if owners is None]
        weights = [(tensor, owners) for tensor, owners in given if owners]
        name, settings = torch_private.operation_and_arguments(op, args, kwargs)
        first = _kept(data[0]) if data and weights else None  # now, as `op` may work in place
        result = op(*args, **kwargs)
        made = _tensors(result)
        if given and not data:  # such as a transposed weight
            for tensor in made:
                if self._owners(tensor) is None:
                    self._own(tensor, weights[0][1] if weights else [])
        elif first is not None and made:
            call = self._call(name, weights, first)
            call.inside += self.pending + _described(name, settings)
            self.tensors[f"{call.name}:output"], self.pending = _kept(made[0]), ""
        elif data and made and _computes(name, data, made[0]):
            self.pending += _described(name, settings)
        return result

    def _call(self, op: str, weights: list[tuple[Tensor, list[str]]], first: Tensor) -> _Call:
        """The call that this operation goes on with, as `+ bias` does, or else a new one."""
        layers = [x for x in weights[0][1] if all(x in owners for _, owners in weights)]
        layers, used = layers or weights[0][1], {tensor.data_ptr() for tensor, _ in weights}
        last = self.calls[-1] if self.calls else None
        if last and last.layer in layers and not last.weights & used:
            last.weights |= used
            return last
        # A tied weight has several owners. A look-up is the embedding's; the others take turns.
        layer = min(
            layers, key=lambda x: ((x in self.embeddings) != (op == "embedding"), self.counts[x])
        )
        self.counts[layer] += 1
        call = _Call(layer, _nth(layer, self.counts[layer]), self.pending, weights=used)
        self.calls.append(call)
        self.tensors[f"{call.name}:input"], self.pending = first, ""
        return call


def _tensors(value: Any) -> list[Tensor]:
    return [leaf for leaf in torch_private.tree_leaves(value) if isinstance(leaf, Tensor)]


def _block(tensor: Tensor) -> int:
    return torch_private.storage_id(tensor.untyped_storage())


def _kept(tensor: Tensor) -> Tensor:
    return tensor.detach().to_dense().to("cpu", copy=True).contiguous()


def _nth(name: str, count: int) -> str:
    return name if count == 1 else f"{name}#{count}"


def _computes(name: str, data: list[Tensor], result: Tensor) -> bool:
    """Whether the operation made new numbers. A view, a mask and a dropout that is off do not."""
    is_view = result.layout == data[0].layout == torch.strided and _block(result) == _block(data[0])
    return result.is_floating_point() and (name.endswith("_") or not is_view)


def _described(name: str, arguments: dict[str, Any]) -> str:
    settings = [f"{key}={text}" for key, value in arguments.items() if (text := _setting(value))]
    return f"{name.removesuffix('_')}({', '.join(settings)});"


def _setting(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value:g}"
    if isinstance(value, list | tuple) and value and all(type(x) is int for x in value):
        return "x".join(map(str, value))
    return value if isinstance(value, str) else ""
