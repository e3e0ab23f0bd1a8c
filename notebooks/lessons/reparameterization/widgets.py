"""Lesson 4's widgets. The slopes and the steps are torch's own, in the dtype that is chosen."""

import math
from collections.abc import Callable
from typing import Any

import ipywidgets
import torch
from torch import Tensor
from torch.nn.functional import softplus

from torchbook.lab.kit import (
    BLUE,
    GREY,
    RED,
    SERIES,
    Live,
    Picture,
    explorer,
    figure,
    paragraph,
    picture,
    stack,
    table,
)

Function = Callable[[Tensor], Tensor]

_FUNCTIONS: dict[str, Function] = {
    "clamp(min=0.01)": lambda raw: raw.clamp(min=0.01),
    "exp": torch.exp,
    "softplus": softplus,
    "tanh": torch.tanh,
}
# Four ways to keep a standard deviation positive, each with its inverse and its line style.
_BOUNDS: dict[str, tuple[Function, Callable[[float], float], str]] = {
    "clamp": (_FUNCTIONS["clamp(min=0.01)"], float, "-"),
    "exp": (torch.exp, math.log, "--"),
    "softplus": (softplus, lambda std: math.log(math.expm1(std)), "-."),
    "1 + tanh": (lambda raw: 1 + raw.tanh(), lambda std: math.atanh(std - 1), ":"),
}
_OFF = "A triangle marks a number that is off the chart."
_REACH, _STEPS, _TRUE_STD = 20, 60, 0.1


def slopes() -> Live:
    """A raw value, the value that it stands for, and the gradient that gets back to it."""
    return explorer(
        _slope,
        function=ipywidgets.Dropdown(options=list(_FUNCTIONS), value="tanh"),
        dtype=ipywidgets.Dropdown(options=["float64", "float32", "float16", "bfloat16"], index=1),
        raw=ipywidgets.FloatSlider(2, min=-_REACH, max=_REACH, step=0.5, readout_format=".1f"),
    )


def descent() -> Live:
    """Fit one standard deviation through four functions at once."""
    return explorer(
        _descend,
        optimizer=ipywidgets.Dropdown(options=["SGD", "Adam"]),
        learning_rate=ipywidgets.SelectionSlider(options=[0.003, 0.01, 0.05, 0.2, 0.5], value=0.2),
        start=ipywidgets.SelectionSlider(options=[0.005, 0.02, 0.05, 0.3, 1.0, 1.9], value=1.0),
    )


def _slope(function: str, dtype: str, raw: float) -> Picture:
    apply = _FUNCTIONS[function]
    places = [*torch.linspace(-_REACH, _REACH, 321).tolist(), raw]  # the last is the reader's
    raws = torch.tensor(places, dtype=getattr(torch, dtype), requires_grad=True)
    values = apply(raws)
    (gradients,) = torch.autograd.grad(values.sum(), raws)
    value, slope = values[-1].item(), gradients[-1].item()
    moved = apply(raws - 0.1 * gradients)[-1].item() - value

    if math.isinf(value):
        effect = f"The value has overflowed {dtype}."
    elif slope == 0:
        effect = "No gradient gets through, at any learning rate."
    else:
        change = f"moves the value by {abs(moved):.2g}" if moved else "is lost in rounding"
        effect = f"If the loss is the value itself, an SGD step at rate 0.1 {change}."
    words = f"In {dtype}, raw value {raw:g} gives value {value:.5g} and slope {slope:.2g}. {effect}"

    top = 1.1 if function == "tanh" else _REACH + 1
    heights = values.detach().double().clamp(max=2 * top)
    dead = (gradients[:-1] == 0).numpy()
    with figure(2) as (fig, (left, right)):
        levels = _log_axis(right, gradients, [-8, 0, 8])
        left.set(ylim=(-top if function == "tanh" else -1, top), ylabel=f"value: {function}")
        left.set_yticks([-1, 0, 1] if function == "tanh" else [0, 10, 20])
        right.set_ylabel("slope")
        for axes, curve in [(left, heights), (right, levels)]:
            low, high = axes.get_ylim()
            axes.plot(places[:-1], curve[:-1], color=BLUE)
            height = curve[-1].item()
            mark = "^" if height > high else "o"
            axes.plot(raw, min(height, high), mark, color=SERIES[1], ms=8, clip_on=False)
            if mark != "o" and _OFF not in words:
                words += f" {_OFF}"
            axes.fill_between(places[:-1], low, high, where=dead, color=RED, alpha=0.15, lw=0)
            axes.set(xlabel="raw value", xlim=(-_REACH, _REACH), xticks=[-20, -10, 0, 10, 20])
        shading = "Shaded: the slope is exactly 0." if dead.any() else "The slope is nowhere 0."
        right.set_title(shading)
        return stack(picture(fig, f"Value and slope of {function}. {shading}"), paragraph(words))


def _descend(optimizer: str, learning_rate: float, start: float) -> Picture:
    functions = [function for function, _, _ in _BOUNDS.values()]
    raws = torch.tensor([inverse(start) for _, inverse, _ in _BOUNDS.values()], requires_grad=True)
    # Both optimizers treat each element alone, so the four fits can share one tensor.
    stepper = getattr(torch.optim, optimizer)([raws], lr=learning_rate)
    history = []
    for _ in range(_STEPS + 1):
        stds = torch.stack([f(raw) for f, raw in zip(functions, raws, strict=True)])
        (raws.grad,) = torch.autograd.grad((stds.log() + (_TRUE_STD / stds) ** 2 / 2).sum(), raws)
        history.append(torch.stack([stds.detach(), raws.grad]))
        stepper.step()
    paths, gradients = torch.stack(history).unbind(1)

    rows = [
        (name, f"{path[-1]:.2g}", _span(path), _outcome(path[-1], gradient))
        for name, path, gradient in zip(_BOUNDS, paths.t(), gradients[-1], strict=True)
    ]
    with figure(2) as (fig, (left, right)):
        left.axhline(math.log10(_TRUE_STD), color=GREY, lw=1)
        heights = _log_axis(left, paths, [-2, -1, 0, 1, 2], zero=False)
        levels = _log_axis(right, gradients, [-4, 0, 4])
        for axes, curves, label in [(left, heights, "std"), (right, levels, "size of gradient")]:
            for (name, (_, _, style)), curve in zip(_BOUNDS.items(), curves.t(), strict=True):
                _plot_within(axes, curve, style, name)
            axes.set(xlabel="step", ylabel=label, xticks=range(0, _STEPS + 1, 20))
        fig.legend(*left.get_legend_handles_labels(), loc="upper center", ncols=4, borderpad=0)
        plot = picture(fig, f"Four paths from {start:g} towards {_TRUE_STD}, and their gradients.")
        marked = any(line.get_marker() != "None" for line in [*left.lines, *right.lines])
    results = table(["function", f"std after {_STEPS} steps", "range on the way", "outcome"], rows)
    return stack(plot, paragraph(_OFF), results) if marked else stack(plot, results)


def _plot_within(axes: Any, curve: Tensor, style: str, name: str) -> None:
    """Draw the part of `curve` that fits the axes, and triangles at the edge for the rest."""
    low, high = axes.get_ylim()
    [line] = axes.plot(curve.clamp(low - 100, high + 100), style, label=name)
    for mark, edge, beyond in [("^", high, curve > high), ("v", low, curve < low)]:
        if steps := beyond.nonzero().flatten().tolist()[::4]:
            axes.plot(steps, [edge] * len(steps), mark, color=line.get_color(), clip_on=False)


def _span(path: Tensor) -> str:
    known = path[~path.isnan()]
    return f"{known.min():.2g} to {known.max():.2g}"


def _outcome(std: Tensor, gradient: Tensor) -> str:
    if not (std.isfinite() and gradient.isfinite()):
        return "lost: the numbers are no longer finite"
    if abs(std - _TRUE_STD) < 0.05 * _TRUE_STD:
        return "arrived"
    if gradient == 0:
        return "stuck: the gradient is exactly 0"
    return "saturated: the gradient is tiny" if abs(gradient) < 1e-3 else "still moving"


def _log_axis(axes: Any, values: Tensor, powers: list[int], zero: bool = True) -> Tensor:
    """Where to plot `values` on a logarithmic axis, with a row for tiny ones and one for zeros."""
    gap = (powers[1] - powers[0]) / 2
    low, high = powers[0] - gap, powers[-1] + gap
    ticks = {float(p): f"1e{p}" if abs(p) > 2 else f"{10.0**p:g}" for p in powers}
    heights = values.detach().abs().double().log10().clamp(-400, 400)
    if zero:
        heights = heights.clamp(min=low).masked_fill(values == 0, low - gap)
        ticks[low], ticks[low - gap] = f"≤1e{low:g}", "0"
        low -= gap
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.set_ylim(low - gap / 3, high + gap / 6)
    return heights
