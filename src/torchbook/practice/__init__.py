"""Exercises, predictions and progress. Nothing here knows a particular lesson."""

from .exercise import Wrong, require

__all__ = ["Wrong", "require"]
