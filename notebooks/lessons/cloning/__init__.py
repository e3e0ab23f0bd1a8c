"""Lesson 2: copying a whole network, and keeping the copy up to date."""

NOTEBOOK = "02_cloning_networks"
