"""Dask, and nothing else knows of it: clusters, and getting tasks through them."""
