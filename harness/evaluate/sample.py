"""A sample of a fit's own rows, for searching on large data."""

from typing import Any

import numpy as np

from harness.data.splits.rows import Rows

KEPT_PER_CLASS = 200


def sample_rows(rows: Rows, size: int | None, y: Any, groups: Any | None, seed: int) -> Rows:
    """About `size` of the rows, in whole groups, topped up so that rare classes stay learnable.

    It reads no label outside `rows`.
    """
    if size is None or len(rows) <= size:
        return rows
    index = rows.index
    units = np.arange(y.size) if groups is None else groups
    luck = np.random.default_rng(seed).random(units.max() + 1)[units[index]]
    chosen = luck <= np.partition(luck, size)[size]
    labels = np.unique(y[index])
    for label in labels:
        own = np.sort(luck[y[index] == label])[: min(KEPT_PER_CLASS, size // labels.size)]
        chosen |= (y[index] == label) & (luck <= own[-1])
    mask = np.zeros(y.size, dtype=bool)
    mask[index] = np.isin(units[index], units[index][chosen])
    return Rows.of(mask)
