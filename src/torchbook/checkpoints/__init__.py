"""Checkpoints that load in both Python and C++. Taught in lesson 3."""

from .loading import load_state
from .saving import save_state

__all__ = ["load_state", "save_state"]
