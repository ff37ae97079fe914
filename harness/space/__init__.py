"""Declarations of families and stages, and how they turn into recipes."""
