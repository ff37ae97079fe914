"""A sample of a fit's own rows, for searching on large data."""

import numpy as np

from harness.base.arrays import Ints
from harness.data.splits.rows import Rows

KEPT_PER_STRATUM = 200


def sample_rows(rows: Rows, size: int, strata: Ints, groups: Ints | None, seed: int) -> Rows:
    """About `size` of the rows, in whole groups, topped up so that rare strata stay learnable.

    It reads no stratum outside `rows`.
    """
    index = rows.index
    units = np.arange(strata.size) if groups is None else groups
    luck = np.random.default_rng(seed).random(int(units.max()) + 1)[units[index]]
    chosen = luck <= np.partition(luck, size)[size]
    present = np.unique(strata[index])
    for stratum in present:
        is_own = strata[index] == stratum
        kept = np.sort(luck[is_own])[: min(KEPT_PER_STRATUM, size // present.size)]
        chosen |= is_own & (luck <= kept[-1])
    mask = np.zeros(strata.size, dtype=bool)
    mask[index] = np.isin(units[index], units[index][chosen])
    return Rows.of(mask)
