"""Evaluations: pure functions of data, recipe and rows, as run on a worker."""
