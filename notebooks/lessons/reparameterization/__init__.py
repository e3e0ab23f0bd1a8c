"""Lesson 4: a free raw value, and a constrained function of it."""

NOTEBOOK = "04_reparameterized_parameters"
