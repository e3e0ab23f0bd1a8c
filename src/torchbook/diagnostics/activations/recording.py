"""Record a forward pass by watching torch's operations, as C++ has to, since it has no hooks."""

import bisect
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

_PERMUTING = ("permute", "transpose", "t", "numpy_T", "mT", "movedim", "swapaxes")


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
        returned = _tensors(result) or list(tensors_in(result=result).values())
        outputs, last = list(map(_kept, returned)), _listed(recorder.made_from(returned))
    if not outputs:
        raise TypeError(f"activations: the model returned no tensor, but a {type(result).__name__}")
    recording = recorder.tensors | {_nth("output", i): t for i, t in enumerate(outputs, 1)}
    lines = [
        f"{c.name}\t{c.before}\t{c.inside}\t{recorder.checksums.get(c.layer, '')}\t"
        f"{_listed(c.input_from)}\t{_listed(c.output_from)}"
        for c in recorder.calls
    ]
    text = "\n".join([*lines, f"output\t{recorder.pending}\t\t\t{last}"])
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
    weights: set[int]
    input_from: set[str]
    output_from: set[str] = field(default_factory=set)
    inside: str = ""


class _Recorder(torch_private.DispatchMode):  # type: ignore[misc,name-defined]
    """An operation belongs to a layer if it combines that layer's weights with other data."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.tensors: dict[str, Tensor] = {}
        self.calls: list[_Call] = []
        self.counts = Counter[str]()
        self.pending = ""  # the operations since the last layer
        self.embeddings: set[str] = set()
        self.checksums = Counter[str]()
        self.sources: dict[int, set[str]] = {}  # by block: the recorded tensors it was made from
        # The model's tensors, and those computed from them alone, by block and address.
        self.state: dict[tuple[int, int], tuple[Tensor, list[str]]] = {}
        self.places: list[tuple[int, int]] = []  # the keys of `state`, sorted
        for prefix, module in model.named_modules(remove_duplicate=False):
            if isinstance(module, nn.Embedding):
                self.embeddings.add(prefix)
            layer = prefix.partition(".parametrizations.")[0]
            for name, parameter in module.named_parameters(recurse=False):
                self._own(parameter, [layer or name])
                self.checksums[layer or name] += _checksum(parameter)
            for buffer in module.buffers(recurse=False):  # a container's buffer is usually a mask
                self._own(buffer, [] if list(module.children()) or not layer else [layer])

    def _own(self, tensor: Tensor, layers: list[str]) -> None:
        if _block(tensor):
            place = _block(tensor), tensor.data_ptr()
            self.state.setdefault(place, (tensor, []))[1].extend(layers)
            bisect.insort(self.places, place)

    def _owners(self, tensor: Tensor) -> list[str] | None:
        """The layers that own `tensor`, or None if it is data and no part of the state."""
        block = _block(tensor)
        at = block and bisect.bisect(self.places, (block, tensor.data_ptr()))
        return (
            self.state[self.places[at - 1]][1] if at and self.places[at - 1][0] == block else None
        )

    def made_from(self, tensors: list[Tensor]) -> set[str]:
        return {key for tensor in tensors for key in self.sources.get(_block(tensor), ())}

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name, settings = torch_private.operation_and_arguments(op, args, kwargs)
        # `weight.new_zeros(...)` and `x.type_as(weight)` do not read the weight.
        read = 0 if name.startswith("new_") or name.endswith("_like") else None
        tensors = _tensors((args, kwargs))[: 1 if name.endswith("_as") else read]
        given = [(tensor, self._owners(tensor)) for tensor in tensors]
        data = [tensor for tensor, owners in given if owners is None]
        weights = [(tensor, owners) for tensor, owners in given if owners]
        # Before it runs, as it may work in place.
        call = self._call(name, weights, data[0]) if data and weights else None
        sources, result = self.made_from(data), op(*args, **kwargs)
        made = _tensors(result)
        if given and not data:  # such as a transposed weight
            for tensor in made:
                if self._owners(tensor) is None:
                    self._own(tensor, weights[0][1] if weights else [])
        elif call:
            call.inside += self.pending + _described(name, settings, data[0])
            call.output_from |= sources
            self.tensors[f"{call.name}:output"], self.pending = _kept((made or data)[0]), ""
            sources = {f"{call.name}:output"}
        elif data and made and made[0].is_floating_point():
            if name in _PERMUTING:
                self.pending += "permute();"
            elif name.endswith("_") or _block(made[0]) != _block(data[0]):
                self.pending += _described(name, settings, data[0])  # no view, nor an idle dropout
        self.sources.update((_block(tensor), sources) for tensor in made)
        return result

    def _call(self, op: str, weights: list[tuple[Tensor, list[str]]], data: Tensor) -> _Call:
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
        call = _Call(
            layer, _nth(layer, self.counts[layer]), self.pending, used, self.made_from([data])
        )
        self.calls.append(call)
        self.tensors[f"{call.name}:input"], self.pending = _kept(data), ""
        if _block(data) and data.nbytes == data.untyped_storage().nbytes():
            self.sources[_block(data)] = {f"{call.name}:input"}  # or a residual's would only grow
        return call


def _tensors(value: Any) -> list[Tensor]:
    return [leaf for leaf in torch_private.tree_leaves(value) if isinstance(leaf, Tensor)]


def _block(tensor: Tensor) -> int:
    is_dense = tensor.layout == torch.strided
    return torch_private.storage_id(tensor.untyped_storage()) if is_dense else 0


def _checksum(tensor: Tensor) -> int:
    """The same in any order of the elements, and in float64, float32 and bfloat16."""
    is_plain = _block(tensor) and tensor.is_floating_point()
    return int(tensor.detach().bfloat16().view(torch.int16).sum()) if is_plain else 0


def _listed(keys: set[str]) -> str:
    return "".join(f"{key};" for key in sorted(keys))


def _kept(tensor: Tensor) -> Tensor:
    return tensor.detach().to_dense().to("cpu", copy=True).contiguous()


def _nth(name: str, count: int) -> str:
    return name if count == 1 else f"{name}#{count}"


def _described(name: str, arguments: dict[str, Any], data: Tensor) -> str:
    if type(arguments.get("dim")) is int and arguments["dim"] >= 0:
        arguments["dim"] -= data.dim()
    if arguments.get("running_mean", True) is None:
        arguments.pop("momentum", None)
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
