"""One file for each exercise. What several of their checks share is here."""

import torch


def row_order(tensor: torch.Tensor) -> bytes:
    return bytes(tensor.detach().clone(memory_format=torch.contiguous_format).untyped_storage())
