"""Quantities. A row's one output is its predicted value."""
