"""Lesson 0: the set-up, and one of each thing that the book does."""

NOTEBOOK = "00_start_here"
