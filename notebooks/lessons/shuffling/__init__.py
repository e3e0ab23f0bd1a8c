"""Lesson 5: who holds the epoch, among samplers, loaders, workers and ranks."""

NOTEBOOK = "05_per_epoch_shuffling"
