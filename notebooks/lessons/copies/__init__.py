"""Lesson 1: names, tensor objects, memory and the autograd link."""

NOTEBOOK = "01_copies_and_references"
