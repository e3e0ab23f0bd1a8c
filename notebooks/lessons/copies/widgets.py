"""Lesson 1's widgets. What they draw is real: they run the operation, and look at the memory."""

import contextlib
import copy
import math
from typing import Any

import ipywidgets
import torch

from torchbook.lab.kit import Live, Picture, draw, explorer, listing, paragraph, stack

_STARTS = {
    "contiguous": "torch.arange(6.0).view(2, 3)",
    "transposed": "torch.arange(6.0).view(3, 2).t()",
    "every other column": "torch.arange(12.0).view(2, 6)[:, ::2]",
    "float64": "torch.arange(6.0).view(2, 3).double()",
}
_OPERATIONS = [
    *["x.reshape(3, 2)", "x.view(3, 2)", "x.flatten()", "x.contiguous()", "x.float()", "x.t()"],
    *["x", "x[1]", "x[:, 1:]", "x[:, [1, 2]]", "x[x > 2]", "x.flip(0)", "x[0].expand(2, 3)"],
    *["x[0].repeat(2, 1)", "x.detach()", "x.clone()", "x + 0", "copy.copy(x)", "copy.deepcopy(x)"],
    *["x.numpy()", "torch.as_tensor(x.numpy())", "torch.tensor(x.numpy())"],
]
_MEMORY = 12


def operations() -> Live:
    """Pick an operation, write to its result, and see which cells change."""
    start = ipywidgets.Dropdown(options=list(_STARTS), description="x is")
    operation = ipywidgets.Dropdown(options=_OPERATIONS, description="y =")
    element = ipywidgets.IntSlider(0, 0, 5, description="write to element")

    def fit_slider(change: object) -> None:
        with contextlib.suppress(RuntimeError):  # which the picture shows
            element.max = math.prod(_made(start.value, operation.value)[1].shape) - 1

    start.observe(fit_slider, "value")
    operation.observe(fit_slider, "value")
    return explorer(_write_through, start=start, operation=operation, element=element)


def strides() -> Live:
    """Lay a shape, strides and an offset over twelve numbers."""
    return explorer(
        _strided,
        rows=ipywidgets.IntSlider(2, 1, 4),
        columns=ipywidgets.IntSlider(3, 1, 4),
        offset=ipywidgets.IntSlider(1, 0, _MEMORY - 1),
        row_stride=ipywidgets.IntSlider(4, 0, 6),
        column_stride=ipywidgets.IntSlider(1, 0, 6),
    )


def _made(start: str, operation: str) -> tuple[torch.Tensor, Any]:
    x = eval(_STARTS[start], {"torch": torch})
    return x, eval(operation, {"torch": torch, "copy": copy, "x": x})


def _write_through(start: str, operation: str, element: int) -> Picture:
    code = f"x = {_STARTS[start]}\ny = {operation}"
    try:
        x, y = _made(start, operation)
    except RuntimeError as error:
        return stack(listing(code), paragraph(f"RuntimeError: {error}"))
    index, before = torch.ones(y.shape).nonzero()[element].tolist(), x.clone()
    y[tuple(index)] = 99
    changed = (x != before).nonzero().tolist()
    return stack(
        listing(f"{code}\ny{index} = 99"),
        draw({"x": x, "y": y}, written=y[tuple(slice(i, i + 1) for i in index)]),
        paragraph(f"The write changed `x{changed[0]}`." if changed else "`x` did not change."),
    )


def _strided(rows: int, columns: int, offset: int, row_stride: int, column_stride: int) -> Picture:
    memory, shape, steps = torch.arange(_MEMORY), (rows, columns), (row_stride, column_stride)
    code = f"view = memory.as_strided({shape}, {steps}, {offset})"
    try:
        view = memory.as_strided(shape, steps, offset)
    except RuntimeError:
        last = offset + (rows - 1) * row_stride + (columns - 1) * column_stride
        why = f"Torch refuses: the last element would be at place {last}, and memory ends at 11."
        return stack(listing(code), paragraph(why))
    order = "contiguous" if view.is_contiguous() else "not contiguous"
    return stack(listing(f"{code}  # {order}\n{view}"), draw({"memory": memory, "view": view}))
