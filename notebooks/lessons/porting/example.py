"""What the set-up cell of each part needs: the small GPT in both languages, and an input."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from torchbook.lab.kit import keep_cpp, private_random_state

from .gpt import GPT


def gpt() -> tuple[GPT, Tensor]:
    """Return the opening's model, in evaluation mode, and its eight token ids."""
    with private_random_state():
        return GPT().eval(), torch.randint(50, (1, 8))


def define_cpp() -> None:
    """Define the opening's C++ classes for the cells that say `--use gpt`."""
    keep_cpp("gpt", Path(__file__).with_name("gpt.cpp").read_text("utf-8"))


def adapted(published: Mapping[str, Tensor], square_too: bool = True) -> dict[str, Tensor]:
    """Return a GPT-2 state dict in the form that the C++ port loads.

    With `square_too=False` it makes the opening's mistake, and transposes no square weight.
    """
    state = {}
    for key, tensor in published.items():
        if key != "lm_head.weight" and not key.endswith(".attn.bias"):
            is_conv1d = ".c_" in key and tensor.dim() == 2
            flip = is_conv1d and (square_too or tensor.shape[0] != tensor.shape[1])
            state[key.removeprefix("transformer.")] = tensor.t() if flip else tensor
    return state
