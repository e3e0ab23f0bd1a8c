"""Lesson 7: porting a model to C++, and finding where the port differs."""

NOTEBOOK = "07_porting_a_model"
