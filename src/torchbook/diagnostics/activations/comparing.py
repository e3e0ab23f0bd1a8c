"""Find the first point at which two recordings differ by more than rounding."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from ...support.wording import counted, listed, quoted
from ..report import Finding, Report

_JUMP = 8  # rounding errors grow from layer to layer, but by less than this factor
_ROUNDINGS = {2: 4, 4: 40, 8: 4000}  # by a dtype's bytes: this many of its eps are never a fault
_FEW = 32  # values, which may all be near zero by chance
_PRODUCTS = ("linear", "addmm", "mm", "matmul", "bmm", "add")  # spellings of one layer
_ARITHMETIC = (*_PRODUCTS, "sub", "mul", "div", "pow", "cat", "where", "masked_fill")
_NO_MEANING = re.compile(r"(contiguous|clone|reshape|flatten|to|_to_copy|type_as|copy)\(")


class Point(NamedTuple):
    """One tensor that both sides recorded."""

    call: str  # a layer's prefix, with `#2` for its second call
    where: str  # "input" or "output"; empty for what the model returned
    error: float  # the norm of the difference, over the larger of the two norms
    limit: float  # the largest error that rounding would explain here


@dataclass(frozen=True, repr=False)
class ActivationsReport(Report):
    points: tuple[Point, ...] = ()


@dataclass
class _Side:
    tensors: dict[str, Tensor]
    operations: dict[str, list[list[str]]]  # by call, in order: those before it, and its own

    def without(self, prefix: str) -> "_Side":
        return _Side(
            {key.removeprefix(prefix): tensor for key, tensor in self.tensors.items()},
            {call.removeprefix(prefix): ops for call, ops in self.operations.items()},
        )


def compare_activations(a: Mapping[str, Tensor], b: Mapping[str, Tensor]) -> ActivationsReport:
    """Return a report that names the first layer at which two recordings part.

    >>> from torch import nn
    >>> from torchbook import activations
    >>> model, x = nn.Sequential(nn.Linear(2, 3), nn.ReLU(), nn.Linear(3, 1)), torch.randn(8, 2)
    >>> other = nn.Sequential(model[0], nn.Tanh(), model[2])
    >>> compare_activations(activations(model, x), activations(other, x)).findings[0].subject
    '2'

    Each recording comes from `activations`, in Python or in C++. There is at most one finding, with
    the code `diverges`. In a notebook the report also plots the error at each layer.
    """
    ours, theirs = _lined_up(_read(a, "a"), _read(b, "b"))
    notes = []
    for side, other, name in ((ours, theirs, "a"), (theirs, ours, "b")):
        shared = _calls(other)
        if alone := [call for call in _calls(side) if call not in shared]:
            notes.append(f"only {name} has {quoted(alone)}, which could not be compared.")
    points = tuple(_points(ours, theirs))
    first = next((i for i, point in enumerate(points) if point.error > point.limit), None)
    findings = [] if first is None else [_finding(points, first, ours, theirs)]
    layers = counted(len({point.call for point in points if point.where}), "layer call")
    healthy = f"{layers} and the output agree, to within rounding"
    return ActivationsReport(healthy, findings, tuple(notes), points)


def _read(recording: Mapping[str, Tensor], name: str) -> _Side:
    if not isinstance(recording, Mapping) or not {"operations", "output"} <= recording.keys():
        raise TypeError(
            f"compare_activations: expected a recording as {name}, with the keys `output` and "
            "`operations`. Make one with tb.activations(model, x), or torchbook::activations."
        )
    lines = [
        line.split("\t") for line in bytes(recording["operations"].tolist()).decode().split("\n")
    ]
    operations = {call: [text.split(";")[:-1] for text in texts] for call, *texts in lines}
    return _Side(dict(recording), operations)


def _calls(side: _Side) -> dict[str, None]:
    outputs = sorted(key for key in side.tensors if re.fullmatch(r"output(#\d+)?", key))
    layers = [call for call in side.operations if f"{call}:output" in side.tensors]
    return dict.fromkeys([*layers, *outputs])


def _lined_up(a: _Side, b: _Side) -> tuple[_Side, _Side]:
    """Without the prefix, such as `module.`, whose removal from one side pairs the most layers."""
    choices = [(a, b)]
    for side in (a, b):
        words = next(iter(side.operations)).split(".")
        for prefix in (".".join(words[:count]) + "." for count in range(1, len(words))):
            choices.append((a.without(prefix), b) if side is a else (a, b.without(prefix)))
    return max(choices, key=lambda pair: len(pair[0].operations.keys() & pair[1].operations.keys()))


def _points(a: _Side, b: _Side) -> Iterator[Point]:
    worst = floor = size = 0.0
    for call in filter(_calls(b).__contains__, _calls(a)):
        is_layer = f"{call}:output" in a.tensors and f"{call}:output" in b.tensors
        keys = {"input": f"{call}:input", "output": f"{call}:output"} if is_layer else {"": call}
        errors = {}
        for where, key in keys.items():
            one, other = a.tensors[key], b.tensors[key]
            layouts = _layouts(other, one.shape) if is_layer else [other]
            errors[where], size = min(_error(one, layout, size) for layout in layouts)
            floor = max(floor, _floor(one.dtype), _floor(other.dtype))
        # A layer written out by hand, as `weight * normalized`, has another input but one output.
        if is_layer and errors["input"] > 0.01 and errors["output"] <= max(floor, _JUMP * worst):
            del errors["input"]
        for where, error in errors.items():
            yield Point(call, where, error, max(floor, min(_JUMP * worst, math.sqrt(floor))))
            worst = max(worst, error)


def _layouts(tensor: Tensor, shape: torch.Size) -> list[Tensor]:
    """A port may order the dimensions differently, as libtorch's layers have no `batch_first`."""
    if tensor.shape == shape or tensor.dim() > 5:
        return [tensor]
    permuted = map(tensor.permute, itertools.permutations(range(tensor.dim())))
    return [tensor, *(layout for layout in permuted if layout.shape == shape)]


def _floor(dtype: torch.dtype) -> float:
    if not (dtype.is_floating_point or dtype.is_complex):
        return 0
    return torch.finfo(dtype).eps * _ROUNDINGS.get(torch.finfo(dtype).bits // 8, 1)


def _error(a: Tensor, b: Tensor, earlier: float) -> tuple[float, float]:
    """The relative error, and the size of a typical value. `earlier` is that size a step before."""
    is_whole = not (a.is_floating_point() or a.is_complex())
    wide = torch.complex128 if a.is_complex() or b.is_complex() else torch.float64
    if a.numel() != b.numel():
        try:
            a, b = torch.broadcast_tensors(a, b)
        except RuntimeError:
            return math.inf, earlier
    a, b = a.to(wide).flatten(), b.to(wide).flatten()
    finite = a.isfinite() & b.isfinite()
    if not torch.allclose(a[~finite], b[~finite], equal_nan=True):
        return math.inf, earlier
    a, b = a[finite], b[finite]
    norm, root = max(float(a.norm()), float(b.norm())), math.sqrt(len(a))
    if not norm:
        return 0, earlier
    scale = max(norm, earlier * root) if len(a) < _FEW else norm
    return float((a - b).norm()) / scale, earlier if is_whole else norm / root


def _finding(points: tuple[Point, ...], index: int, a: _Side, b: _Side) -> Finding:
    call, where, error, _ = points[index]
    key = f"{call}:{where}" if where else call
    shapes = [list(side.tensors[key].shape) for side in (a, b)]
    layer, _, nth = call.partition("#")
    seen = f"its {where} differs" if where else "it differs"
    if nth:
        seen += f" in call {nth}" if where else f" in tensor {nth} of the result"
    if len({tuple(size for size in shape if size != 1) for shape in shapes}) > 1:
        seen += f", with shape {shapes[0]} in a and {shapes[1]} in b"
    elif math.isinf(error):
        seen += ", with NaN or an infinity on one side"
    previous = next((p.call for p in reversed(points[:index]) if p.where and p.call != call), None)
    if where == "output":
        place = "so the difference arose in this layer"
        ran = [[op for op in s.operations[call][1] if _name(op) not in _PRODUCTS] for s in (a, b)]
        fix = "compare its weights, which may be transposed or not loaded, and its settings."
    else:
        place = "so the difference arose before this layer" if where else "and every layer agrees"
        place += f", after `{previous}`" if previous and where else ""
        ran = [_between(side, previous, call if where else "output") for side in (a, b)]
        fix = "compare the code that runs just before this point, and call eval() on both sides."
        if previous is None:
            fix = "give both sides the same input, in the same layout, and call eval() on both."
    message = f"{seen}, {place}. {_contrast(*ran)}"
    return Finding("diverges", layer, message, fix)


def _between(side: _Side, previous: str | None, call: str) -> list[str]:
    """The operations after one call and before another, with those of any layer between them."""
    calls = list(side.operations)
    span = calls[calls.index(previous) + 1 if previous else 0 : calls.index(call)]
    inner = [op for each in span for ops in side.operations[each] for op in ops]
    return [*inner, *side.operations[call][0]]


def _name(operation: str) -> str:
    return operation.partition("(")[0]


def _contrast(a: list[str], b: list[str]) -> str:
    """The operations that only one side ran, each with only the settings that tell it apart."""
    counts = [Counter(op for op in ops if not _NO_MEANING.match(op)) for ops in (a, b)]
    own = [list(counts[0] - counts[1]), list(counts[1] - counts[0])]
    if not any(own):
        return "Both sides ran the same operations there, so it is their tensors that differ."
    said = []
    for name, ops, others in (("a", *own), ("b", *own[::-1])):
        words = []
        for op in sorted(ops, key=lambda op: _name(op) in _ARITHMETIC):
            twins = [other for other in others if _name(other) == _name(op)]
            common = set(re.findall(r"\w+=[^,)]+", " ".join(twins[:1])))
            settings = [s for s in re.findall(r"\w+=[^,)]+", op) if s not in common]
            shown = settings if twins or _name(op) not in _ARITHMETIC else []
            words.append(f"{_name(op)}({', '.join(shown)})" if shown else _name(op))
        if words:
            said.append(f"only {name} ran {listed(list(dict.fromkeys(words)), 4, '`{}`'.format)}")
    return f"There, {'; '.join(said)}."
