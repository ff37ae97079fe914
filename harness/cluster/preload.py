"""Imported once by the fork server, so that every local worker starts, and restarts, warm."""

import gc

gc.disable()

import distributed.worker  # noqa: E402, F401

import harness.cluster.worker  # noqa: E402, F401
from harness.space.catalog import Catalog  # noqa: E402

Catalog.load()
gc.freeze()
gc.enable()
