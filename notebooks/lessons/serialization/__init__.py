"""Lesson 3: what is in a checkpoint, and how weights cross between Python and C++."""

NOTEBOOK = "03_cross_language_serialization"
