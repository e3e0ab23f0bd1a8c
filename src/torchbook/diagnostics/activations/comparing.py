"""Find where the lasting difference between two recordings begins."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from ...support.wording import counted, quoted
from ..report import Finding, Report
from .operations import contrast
from .pairing import Call, Side, paired

_JUMP = 8  # rounding errors grow from layer to layer, but by less than this factor
_ROUNDINGS = {2: 4, 4: 40, 8: 4000}  # by a dtype's bytes: this many of its eps are never a fault
_FEW = 32  # values, which may all be near zero by chance
_MASK, _GAP = 5e3, 100  # a mask's values are larger than this, and so many times all the others


class Point(NamedTuple):
    """One tensor that both sides recorded."""

    call: str  # a layer's prefix, with `#2` for its second call
    where: str  # "input" or "output"; empty for what the model returned
    error: float  # the norm of the difference, over the larger of the two norms
    limit: float  # the largest error that rounding would explain here
    pair: tuple[Call, Call]
    keys: list[str]  # in each recording


@dataclass(frozen=True, repr=False)
class ActivationsReport(Report):
    points: tuple[Point, ...] = ()
    origin: int | None = None  # the point at which the lasting difference begins


def compare_activations(a: Mapping[str, Tensor], b: Mapping[str, Tensor]) -> ActivationsReport:
    """Return a report that names the layer at which two recordings part for good.

    >>> from torch import nn
    >>> from torchbook import activations
    >>> model, x = nn.Sequential(nn.Linear(2, 3), nn.ReLU(), nn.Linear(3, 1)), torch.randn(8, 2)
    >>> other = nn.Sequential(model[0], nn.Tanh(), model[2])
    >>> compare_activations(activations(model, x), activations(other, x)).findings[0].subject
    '2'

    Each recording comes from `activations`, in Python or in C++. There is at most one finding, with
    the code `diverges`. In a notebook the report also plots the error at each layer.
    """
    sides = Side(a, "a"), Side(b, "b")
    lead = int(not sides[0].calls[-1].input_from and bool(sides[1].calls[-1].input_from))
    order = {call: at for at, call in enumerate(sides[lead].calls)}
    pairs = sorted(paired(*sides), key=lambda pair: order[pair[lead]])
    points = tuple(_points(sides, pairs))
    origin = _origin(points, sides[lead], lead)
    findings = list(_momenta(points))[:1]
    if origin is not None:
        findings = [_finding(points[: origin + 1], sides, lead)]

    notes = []
    for at, side in enumerate(sides):
        compared = {point.keys[at] for point in points}
        alone = [side.short(c) for c in side.layers if f"{c.name}:output" not in compared]
        if alone := alone + [key for key in side.outputs if key not in compared]:
            notes.append(f"only {side.name} has {quoted(alone)}, which could not be compared.")
    if passing := list(dict.fromkeys(p.call for p in points[:origin] if p.error > p.limit)):
        notes.append(f"the sides differ at {quoted(passing)}, but that does not reach the output.")
    layers = counted(len(pairs) - len(passing), "layer call")
    healthy = f"{layers} and the output agree, to within rounding"
    return ActivationsReport(healthy, findings, tuple(notes), points, origin)


def _points(sides: tuple[Side, Side], pairs: list[tuple[Call, Call]]) -> Iterator[Point]:
    a, b = sides
    places = [
        (a.short(pair[0]), where, pair, [f"{call.name}:{where}" for call in pair])
        for pair in pairs
        for where in ("input", "output")
    ]
    ends = a.calls[-1], b.calls[-1]
    places += [(key, "", ends, [key, key]) for key in sorted(a.outputs) if key in b.tensors]
    worst = floor = size = 0.0
    for call, where, pair, keys in places:
        one, other = a.tensors[keys[0]], b.tensors[keys[1]]
        layouts = _layouts(other, one.shape) if where else [other]
        error, size = min(_error(one, layout, size) for layout in layouts)
        floor = max(floor, _floor(one.dtype), _floor(other.dtype))
        limit = max(floor, min(_JUMP * worst, math.sqrt(floor)))
        worst = max(worst, error) if error <= limit else worst
        yield Point(call, where, error, limit, pair, keys)


def _origin(points: tuple[Point, ...], side: Side, lead: int) -> int | None:
    """Follow each difference into what was made from it, and return the first that lasts.

    If neither side says what was made from what, as C++ does not, every layer feeds the output.
    """
    sources = {}
    for call in side.layers:
        sources[f"{call.name}:input"] = call.input_from.split(";")
        sources[f"{call.name}:output"] = [f"{call.name}:input", *call.output_from.split(";")]
    last = side.calls[-1].input_from.split(";")[:-1] or [f"{c.name}:output" for c in side.layers]
    places = {point.keys[lead]: at for at, point in enumerate(points)}
    ends = [key for key in side.outputs if key in places]
    origins: dict[str, int] = {}
    for key, made_from in (sources | dict.fromkeys(ends, last)).items():
        origin = min((origins[source] for source in made_from if source in origins), default=None)
        point = points[places[key]] if key in places else None
        if point and point.error > point.limit:
            origin = places[key] if origin is None else origin
        elif point and origin is not None and _floor(side.tensors[key].dtype):
            # A small difference can fade to the level of rounding without having been undone.
            origin = None if 4 * math.sqrt(point.error) < points[origin].error else origin
        if origin is not None:
            origins[key] = origin
    # Integers can agree by luck, so they count as agreed only if the result has floats that do.
    telling = [key for key in ends if _floor(side.tensors[key].dtype) or points[places[key]].error]
    return min((origins[key] for key in telling or ends if key in origins), default=None)


def _layouts(tensor: Tensor, shape: torch.Size) -> list[Tensor]:
    """A port may order the dimensions differently, as libtorch's layers have no `batch_first`."""
    orders = list(itertools.permutations(range(tensor.dim())))[1:] if tensor.dim() <= 5 else []
    if tensor.shape == shape:  # then only those before the last, or a transposed input would pass
        orders = [order for order in orders if order[-1] == tensor.dim() - 1]
    return [tensor, *(layout for layout in map(tensor.permute, orders) if layout.shape == shape)]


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
    sizes = torch.minimum(a.abs(), b.abs())
    huge = sizes > _MASK
    if huge.any() and not huge.all() and sizes[huge].min() > _GAP * sizes[~huge].max() > 0:
        error, size = _error(a[~huge], b[~huge], earlier)  # or a mask's -1e9 would drown the rest
        return max(error, _error(a[huge], b[huge], 0)[0]), size
    finite = a.isfinite() & b.isfinite()
    if not torch.allclose(a[~finite], b[~finite], equal_nan=True):
        return math.inf, earlier
    a, b = a[finite], b[finite]
    norm, root = max(float(a.norm()), float(b.norm())), math.sqrt(len(a))
    if not norm:
        return 0, earlier
    scale = max(norm, earlier * root) if len(a) < _FEW else norm
    return float((a - b).norm()) / scale, earlier if is_whole else norm / root


def _momenta(points: tuple[Point, ...]) -> Iterator[Finding]:
    """In training, a normalization's momentum changes only what it leaves in its buffers."""
    for point in points:
        pattern = r"(?:training|use_input_stats)=true, momentum=([^,)]+)"
        a, b = (re.findall(pattern, call.inside) for call in point.pair)
        if a and b and a != b:
            message = (
                f"its momentum is {a[0]} in a and {b[0]} in b, so its running statistics part."
            )
            fix = (
                "use one momentum. In torch it is the weight of the new batch, not of the average."
            )
            yield Finding("diverges", point.call.partition("#")[0], message, fix)


def _finding(points: tuple[Point, ...], sides: tuple[Side, Side], lead: int) -> Finding:
    """The finding for the last of these points."""
    call, where, error, _, pair, keys = points[-1]
    shapes = [list(side.tensors[key].shape) for side, key in zip(sides, keys, strict=True)]
    layer, _, nth = call.partition("#")
    seen = f"its {where} differs" if where else "it differs"
    if nth:
        seen += f" in call {nth}" if where else f" in tensor {nth} of the result"
    if where and (other := sides[1].short(pair[1])) != call:
        seen += f" from that of `{other}` in b"
    if len({tuple(size for size in shape if size != 1) for shape in shapes}) > 1:
        seen += f", with shape {shapes[0]} in a and {shapes[1]} in b"
    elif math.isinf(error):
        seen += ", with NaN or an infinity on one side"
    if where == "output":
        ran = contrast(*(each.inside for each in pair))
        fix = "compare its weights, which may be transposed or not loaded, and its settings."
        return Finding(
            "diverges", layer, f"{seen}, so the difference arose in this layer. {ran}", fix
        )

    earlier = [point for point in points if point.where == "output"]
    sources = set(pair[lead].input_from.split(";"))
    previous = next(
        (p for p in earlier if p.keys[lead] in sources), earlier[-1] if earlier else None
    )
    place = "so the difference arose " + ("before this layer" if where else "outside the layers")
    fix = "compare the code that runs just before this point, and call eval() on both sides."
    if previous:
        place += f", after `{previous.call}`"
    else:
        place = place if where else "and no layer could be compared"
        fix = "give both sides the same input, in the same layout, and call eval() on both."
    spans = []
    for at, side in enumerate(sides):
        start = side.calls.index(previous.pair[at]) + 1 if previous else 0
        between = side.calls[start : side.calls.index(pair[at])]
        spans.append("".join(each.before + each.inside for each in between) + pair[at].before)
    return Finding("diverges", layer, f"{seen}, {place}. {contrast(*spans)}", fix)
