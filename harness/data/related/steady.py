"""Find the measurements that near copies share, where other columns tell the copies apart.

Rows that are nearest in a few such columns are close in the rest of them too. Independent rows
are no closer there than any others.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from harness.base.arrays import Floats, Ints, Mask

FEWEST_COLUMNS = 2
MOST_COLUMNS = 8  # to find neighbours in
FEWEST_VALUES = 10
GUESSES = 10  # of each kind
PAIRS = 300
CLOSEST = 0.2  # of pairs. Not their mean, as most neighbours may be strangers.
STEADY = 0.25  # a difference among neighbours, as a share of that among others


def steady_columns(numbers: Floats) -> Ints:
    """Their positions, among standardised columns."""
    random = np.random.default_rng(0)
    rows, others = (random.permutation(len(numbers))[:PAIRS] for _ in range(2))
    values = np.count_nonzero(np.diff(np.sort(numbers[rows], axis=0), axis=0), axis=0) + 1
    varied = np.flatnonzero(values >= FEWEST_VALUES)
    if varied.size < FEWEST_COLUMNS:
        return varied[:0]
    numbers = numbers[:, varied]
    usual = _small_differences(numbers[rows], numbers[others])

    def steady_beside(columns: Ints) -> Mask:
        """Among rows that are nearest in these columns."""
        points = numbers[:, columns[:MOST_COLUMNS]]
        two = KDTree(points, balanced_tree=False).query(points[rows], 2)[1]
        nearest = np.where(two[:, 0] == rows, two[:, 1], two[:, 0])
        return _small_differences(numbers[rows], numbers[nearest]) < STEADY * usual

    # Rows are close in the columns that found them, so only the other columns are evidence.
    guesses = ((own, steady_beside(own)) for own in _guesses(varied.size, random))
    found = np.flatnonzero(max(guesses, key=lambda each: np.delete(each[1], each[0]).sum())[1])
    if found.size < FEWEST_COLUMNS:
        return varied[:0]
    thirds = (found[start::3] for start in range(min(3, found.size)))
    kept = [own[steady_beside(np.setdiff1d(found, own))[own]] for own in thirds]
    return np.asarray(varied[np.sort(np.concatenate(kept))])


def _guesses(width: int, random: np.random.Generator) -> Iterator[Ints]:
    """Columns of one kind often stand side by side."""
    yield random.permutation(width)[:MOST_COLUMNS]
    for size in (size for size in (1, 2, 3) if size <= width):
        for start in np.unique(np.linspace(0, width - size, GUESSES).astype(int)):
            yield start + np.arange(size)
        for _ in range(min(GUESSES, width - size)):
            yield random.choice(width, size + 1, replace=False)


def _small_differences(first: Floats, second: Floats) -> Floats:
    """For each column. Equal values do not count: what rows share exactly is only an attribute."""
    found = np.sort(np.abs(first - second), axis=0)
    differing = np.count_nonzero(found, axis=0)
    places = len(found) - np.ceil((1 - CLOSEST) * differing).astype(int).clip(1)
    return np.where(differing >= len(found) / 4, found[places, np.arange(places.size)], np.nan)
