"""Exercises, predictions and progress. Nothing here knows a particular lesson."""
