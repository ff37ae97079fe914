"""Find rows that were made by interpolating between others, as SMOTE makes them."""

import numpy as np

from harness.base.arrays import Floats, Ints

FEWEST_COLUMNS = 3
MOST_COLUMNS = 20
FEWEST_VALUES = 20
FINEST = 1e-5  # of a column's largest value: a file may keep only six digits
STEPS_OFF = 1.2
NEAR_MISS = 4
END_ZONE = 0.03  # of a line, where a row may as well be a near copy
MOST_LUCK = 0.003
FEWEST_ROWS = 20
MANY = 0.1
FEW = 0.02


def lie_between(numbers: Floats, neighbours: Ints, strata: Ints) -> Ints:
    """1 for a row that lies, but for rounding, on a line between two neighbours of its stratum.

    A near miss is -1: real rows that follow a curve have as many of those.
    """
    values = _in_rounding_steps(numbers)
    if values.shape[1] < FEWEST_COLUMNS:
        return np.zeros(len(numbers), dtype=int)
    arrows = values[neighbours] - values[:, None]
    arrows[strata[neighbours] != strata[:, None]] = 0
    back, ahead = _straightest_pair(arrows, values.std(axis=0))
    span = ahead - back
    along = -(back * span).sum(axis=1) / np.square(span).sum(axis=1).clip(1)
    off = np.abs(back + along[:, None] * span).max(axis=1)
    # One column places the row along the line, and each other could then match by luck.
    luck = np.sort(2 * STEPS_OFF / np.abs(span).clip(2 * STEPS_OFF), axis=1)[:, 1:].prod(axis=1)
    is_inside = np.abs(along - 0.5) < 0.5 - END_ZONE
    moves = (np.abs(span) > 2 * STEPS_OFF).sum(axis=1)
    is_telling = is_inside & (luck < MOST_LUCK) & (moves >= FEWEST_COLUMNS)
    return np.select([~is_telling, off <= STEPS_OFF, off <= NEAR_MISS], [0, 1, -1], 0)


def _in_rounding_steps(numbers: Floats) -> Floats:
    """Columns of many values, each in units of its smallest step."""
    gaps = np.diff(np.sort(numbers, axis=0), axis=0)
    columns = np.flatnonzero((gaps > 0).sum(axis=0) >= FEWEST_VALUES)[:MOST_COLUMNS]
    steps = np.where(gaps > 0, gaps, np.inf)[:, columns].min(axis=0, initial=np.inf)
    values = numbers[:, columns].astype(float)
    return np.asarray(values / np.maximum(steps, FINEST * np.abs(values).max(axis=0, initial=0)))


def _straightest_pair(arrows: Floats, scale: Floats) -> tuple[Floats, Floats]:
    """Of each row's arrows to its neighbours, the two that point most nearly apart."""
    units = arrows / scale
    units /= np.linalg.norm(units, axis=2, keepdims=True).clip(1e-12)
    cosines = (units @ units.transpose(0, 2, 1)).reshape(len(arrows), -1)
    first, second = np.divmod(cosines.argmin(axis=1), arrows.shape[1])
    rows = np.arange(len(arrows))
    return arrows[rows, first], arrows[rows, second]


def were_oversampled(votes: Ints, strata: Ints) -> bool:
    """One stratum has many such rows, and another none: so it is not how the columns are made."""
    sizes, found = np.bincount(strata), np.bincount(strata, votes)
    has_many = (found >= FEWEST_ROWS) & (found >= MANY * sizes)
    return bool(has_many.any() and ((sizes >= FEWEST_ROWS) & (found <= FEW * sizes)).any())
