"""Exercises, predictions and progress. Nothing here knows a particular lesson."""

from .exercise import Exercises, Wrong, require
from .prediction import ERROR, Predictions

__all__ = ["ERROR", "Exercises", "Predictions", "Wrong", "require"]
