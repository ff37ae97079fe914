"""Modules log to `logging.getLogger(__name__)`, and only warnings show unless someone asks."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

ROOT = logging.getLogger("harness")


@contextmanager
def verbosely(is_wanted: bool) -> Iterator[None]:
    """Print harness's log on stderr for a while, as `--verbose` does."""
    if not is_wanted:
        yield
        return
    handler, level = logging.StreamHandler(), ROOT.level
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    ROOT.addHandler(handler)
    ROOT.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        ROOT.removeHandler(handler)
        ROOT.setLevel(level)
