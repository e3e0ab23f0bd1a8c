"""Lesson 2's widgets. What they draw is real: they make the copy, and run the updates."""

import copy
from typing import Any

import ipywidgets
import torch
from torch import nn

from torchbook import clone, compare
from torchbook.lab.kit import (
    Live,
    Picture,
    draw,
    explorer,
    figure,
    listing,
    paragraph,
    picture,
    private_random_state,
    stack,
)

_LAYERS = "model = nn.Sequential(nn.Linear(2, 2, bias=False), nn.Linear(2, 2, bias=False))"
_NETWORKS = {
    "two layers": _LAYERS,
    "batch norm": "model = nn.BatchNorm1d(2)\nmodel(torch.randn(4, 2))",
    "a tied weight": f"{_LAYERS}\nmodel[1].weight = model[0].weight",
    "a transposed tie": f"{_LAYERS}\nmodel[1].weight = nn.Parameter(model[0].weight.t())",
    "a non-persistent buffer": "model = nn.Linear(2, 2, bias=False)\n"
    'model.register_buffer("noise", torch.rand(2), persistent=False)',
    "a hook": "model = nn.Linear(2, 2)\n"
    "model.register_forward_hook(lambda _, x, y, net=model: y * net.bias)",
    "a stored activation": "model = nn.Linear(2, 2)\nmodel.last = model(torch.ones(2))",
}
_ANOTHER = "twin = build_another()  # the lines above, with new random numbers\n"
_COPIES = {
    "=": "twin = model",
    "copy.copy": "twin = copy.copy(model)",
    "copy.deepcopy": "twin = copy.deepcopy(model)",
    "copy_ each parameter": _ANOTHER
    + "for old, new in zip(twin.parameters(), model.parameters()):\n"
    "    old.detach().copy_(new.detach())",
    "load_state_dict": _ANOTHER + "twin.load_state_dict(model.state_dict())",
    "load_state_dict, assign": _ANOTHER + "twin.load_state_dict(model.state_dict(), assign=True)",
    "tb.clone": "twin = clone(model)",
}
_DTYPES = {"float32": torch.float32, "float16": torch.float16, "bfloat16": torch.bfloat16}
_STEPS = 1000


def copies() -> Live:
    """Pick a network and a way to copy it, and see what the two still share."""
    return explorer(
        _copied,
        network=ipywidgets.Dropdown(options=list(_NETWORKS), value="a transposed tie"),
        way=ipywidgets.Dropdown(
            options=list(_COPIES), value="copy.deepcopy", description="copy by"
        ),
    )


def trailing() -> Live:
    """Update a target weight toward a moving one, by any amount, at any interval, in any dtype."""
    taus = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.5, 1.0]
    return explorer(
        _trail,
        tau=ipywidgets.SelectionSlider(options=taus, value=0.01),
        every=ipywidgets.SelectionSlider(options=[1, 2, 5, 10, 50, 100, 200]),
        dtype=ipywidgets.Dropdown(options=list(_DTYPES), description="target's dtype"),
    )


def _build(network: str) -> Any:
    names: dict[str, Any] = {"torch": torch, "nn": nn}
    exec(_NETWORKS[network], names)
    return names["model"]


def _copied(network: str, way: str) -> Picture:
    code = listing(f"{_NETWORKS[network]}\n{_COPIES[way].replace('clone', 'tb.clone')}")
    with private_random_state():
        model = _build(network)
        names: dict[str, Any] = {"model": model, "copy": copy, "clone": clone}
        try:
            exec(_COPIES[way], names | {"build_another": lambda: _build(network)}, names)
        except RuntimeError as error:
            return stack(code, paragraph(f"RuntimeError: {str(error).partition('.')[0]}."))
    twin = names["twin"]
    faults = [f"`{each.subject}`: {each.message}" for each in compare(model, twin).findings]
    verdict = "The twin is faithful and independent."
    if faults:
        verdict = "\n".join(["With the model as a and the twin as b:", *faults])
    elif hasattr(model, "last") and not twin.last.equal(model.last):
        verdict = (
            "The twin has the model's parameters, in memory of its own. But `last` differs: a "
            "plain attribute is neither a parameter nor in the state dict, so it was not copied."
        )
    return stack(code, draw({"model": model, "twin": twin}), paragraph(verdict))


def _trail(tau: float, every: int, dtype: str) -> Picture:
    steps = torch.arange(_STEPS)
    online = 1 + (steps / 400).clamp(max=1) + 0.05 * torch.sin(steps / 5)
    target, trail = torch.ones((), dtype=_DTYPES[dtype]), []
    for step, value in enumerate(online.to(target.dtype)):
        if step % every == every - 1:
            target.lerp_(value, tau)
        trail.append(target.item())
    with figure() as (fig, axes):
        axes.plot(online, label="online", linewidth=1)
        axes.plot(trail, label="target")
        axes.set(xlabel="step", ylabel="one weight", ylim=(0.9, 2.15))
        axes.legend(loc="upper left")
        plot = picture(fig, "The online weight climbs from 1 to 2, and wobbles as it goes.")
    return stack(plot, paragraph(f"The target ends at {trail[-1]:.1f}."))
