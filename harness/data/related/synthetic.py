"""Find rows that were made by interpolating between others, as SMOTE makes them."""

import numpy as np

from harness.base.arrays import Floats, Ints, Mask

FEWEST_COLUMNS = 3
MOST_COLUMNS = 12
STRAIGHT = 1e-5  # how far the cosine of the angle between two neighbours may be from -1
FEWEST_ROWS = 20
MANY = 0.1
FEW = 0.02


def lie_between(numbers: Floats, neighbours: Ints, strata: Ints) -> Mask:
    """The rows that lie on the line between two neighbours of their own stratum."""
    # Rounded measurements fall in line by chance, so only values that occur once are evidence.
    ordered = np.sort(numbers, axis=0)
    steps = np.diff(ordered, axis=0, prepend=-np.inf, append=np.inf) > 0
    is_lone = np.empty(numbers.shape, dtype=bool)
    np.put_along_axis(is_lone, np.argsort(numbers, axis=0), steps[1:] & steps[:-1], axis=0)
    columns = np.flatnonzero(
        is_lone.mean(axis=0) > max(MANY, is_lone.mean(axis=0).max(initial=0) / 2)
    )[:MOST_COLUMNS]
    if columns.size < FEWEST_COLUMNS:
        return np.zeros(len(numbers), dtype=bool)
    values = numbers[:, columns]
    arrows = values[neighbours] - values[:, None]
    arrows /= np.linalg.norm(arrows, axis=2, keepdims=True).clip(1e-12)
    arrows[strata[neighbours] != strata[:, None]] = 0
    is_straight = (arrows @ arrows.transpose(0, 2, 1)).min(axis=(1, 2)) < STRAIGHT - 1
    return np.asarray(is_straight & (is_lone[:, columns].sum(axis=1) >= FEWEST_COLUMNS))


def were_oversampled(is_between: Mask, strata: Ints) -> bool:
    """One stratum has many such rows, and another none: so it is not how the columns are made."""
    sizes, found = np.bincount(strata), np.bincount(strata, is_between)
    has_many = (found >= FEWEST_ROWS) & (found >= MANY * sizes)
    return bool(has_many.any() and ((sizes >= FEWEST_ROWS) & (found <= FEW * sizes)).any())
