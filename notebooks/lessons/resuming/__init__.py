"""Lesson 8: stopping a training run, and going on with it in either language."""

NOTEBOOK = "08_resuming_a_run"
