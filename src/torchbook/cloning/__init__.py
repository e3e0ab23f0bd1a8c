"""Copying a network, and keeping the copy up to date. Taught in lesson 2."""

from .blending import soft_update
from .copying import clone

__all__ = ["clone", "soft_update"]
