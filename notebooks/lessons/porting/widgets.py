"""Lesson 7's widget: what each mistake looks like, at each precision."""

import ipywidgets
import torch
from torch import nn

from torchbook import activations, compare_activations
from torchbook.lab.kit import Live, Picture, draw_report, explorer, private_random_state

from . import example

MISTAKES = ("none", "no eval()", "another eps", "a weight not transposed", "the other GELU")


def mistakes() -> Live:
    """Put one mistake into a copy of the model, and compare it with the original in float64."""
    return explorer(
        _compared,
        mistake=ipywidgets.Dropdown(options=MISTAKES, value="the other GELU"),
        block=ipywidgets.Dropdown(options=[0, 1], description="in block"),
        dtype=ipywidgets.Dropdown(options=["float32", "float16", "bfloat16"]),
    )


def _compared(mistake: str, block: int, dtype: str) -> Picture:
    (original, ids), (port, _) = example.gpt(), example.gpt()
    faulty = port.get_submodule(f"transformer.h.{block}")
    if mistake == "no eval()":
        faulty.gelu = nn.Sequential(nn.GELU("tanh"), nn.Dropout(0.1))
    elif mistake == "another eps":
        faulty.ln_1 = nn.LayerNorm(32, eps=1e-4)
    elif mistake == "a weight not transposed":
        weight = faulty.get_parameter("attn.c_proj.weight")
        weight.data = weight.data.t()
    elif mistake == "the other GELU":
        faulty.gelu = nn.GELU()
    with private_random_state():
        recordings = (
            activations(original.double(), ids),
            activations(port.to(getattr(torch, dtype)), ids),
        )
    return draw_report(compare_activations(*recordings))
