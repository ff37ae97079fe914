"""Find the columns of whole numbers that act as codes: each value has an effect of its own."""

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints

SAMPLE = 1000
FEWEST_LEVELS = 5
FEWEST_ROWS_A_LEVEL = 3
MOST_STRATA = 10  # target encoding makes a column for each class
STANDARD_ERRORS = 5
MOST_SURPRISE = 9  # times chance, so that one step or spike in a curve does not count
LEAST_SHARE = 0.01  # of the label's variance


def coded_columns(numbers: Floats, strata: Ints) -> list[int]:
    """A measurement's effect changes little from one value to the next. A code's jumps about."""
    if strata.max() >= MOST_STRATA:
        return []
    spans = np.fmax.reduce(numbers) - np.fmin.reduce(numbers)
    has_fractions = (numbers[:SAMPLE] % 1 > 0).any(axis=0)
    possible = np.flatnonzero((spans + 1 >= FEWEST_LEVELS) & ~has_fractions).tolist()
    return [column for column in possible if _is_coded(numbers[:, column], strata)]


def _is_coded(values: Floats, strata: Ints) -> bool:
    known = ~np.isnan(values)
    levels, distinct = pd.factorize(values[known], sort=True)
    repeats = FEWEST_LEVELS <= distinct.size <= levels.size / FEWEST_ROWS_A_LEVEL
    if not repeats or (distinct % 1).any():
        return False
    shape = distinct.size, strata.max() + 1
    cells = np.ravel_multi_index((levels, strata[known]), shape)
    counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    return _neighbours_differ(counts) and _zigzags(counts)


def _neighbours_differ(counts: Ints) -> bool:
    """An analysis of variance in which each level is compared with the next one alone."""
    within, pairs = _scatter(counts), counts[:-1] + counts[1:]
    jumps = _scatter(pairs) - within[:-1] - within[1:]
    by_chance = _scatter(pairs) / (pairs.sum(axis=1) - 1)
    surprise = (np.minimum(jumps, MOST_SURPRISE * by_chance) - by_chance).sum()
    rates = pairs / pairs.sum(axis=1, keepdims=True)
    squares, cubes = np.square(rates).sum(axis=1), (rates**3).sum(axis=1)
    # Each level is in two pairs, which widens a chi-squared's variance by about half.
    variance = 1.5 * 2 * (squares - 2 * cubes + squares**2).clip(0).sum()
    return bool(surprise > STANDARD_ERRORS * np.sqrt(variance))


def _zigzags(counts: Ints) -> bool:
    """Whether levels that lie above or below both neighbours explain much, as no slope does."""
    sizes, triples = counts.sum(axis=1), counts[:-2] + counts[1:-1] + counts[2:]
    steps = np.diff(counts / sizes[:, None], axis=0)
    peaks = -(steps[:-1] * steps[1:]).sum(axis=1)
    by_chance = _scatter(triples) / (triples.sum(axis=1) - 1) / sizes[1:-1]
    rows = 3 / (1 / sizes[:-2] + 1 / sizes[1:-1] + 1 / sizes[2:])
    return bool(rows @ (peaks - by_chance) > LEAST_SHARE * _scatter(counts.sum(axis=0)[None])[0])


def _scatter(counts: Ints) -> Floats:
    """For each row of class counts, the sum of squares about its own rates."""
    sizes = counts.sum(axis=1)
    return np.asarray(sizes - np.square(counts).sum(axis=1) / sizes)
