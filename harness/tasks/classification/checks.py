"""How much one column says of the classes."""

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints

MANY_LEVELS = 10
STRENGTH_BINS = 20
ROWS_FOR_BINS = 2000
GLANCE = 100  # rows
RECODED = 0.99


def strength(column: pd.Series, y: Ints) -> float:
    is_number = column.dtype == float
    many = max(MANY_LEVELS, 2 * (int(y.max()) + 1))  # more than a recoding of the classes has
    # A glance settles most measurements, without numbering all their values.
    if is_number and np.unique(column.to_numpy()[:GLANCE]).size > many:
        return _errors_removed(_binned(column.to_numpy()), y)
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    if codes.max() >= many:
        return _errors_removed(_binned(column.to_numpy()) if is_number else codes, y)
    found = _errors_removed(codes, y)
    return np.inf if found >= RECODED else found


def _errors_removed(codes: Ints, y: Ints) -> float:
    if codes.max() >= y.size / 4:
        return 0.0
    classes = int(y.max()) + 1
    pairs, counts = np.unique(codes * classes + y, return_counts=True)
    largest = np.zeros(codes.max() + 1, dtype=int)
    np.maximum.at(largest, pairs // classes, counts)
    return float(1 - (y.size - largest.sum()) / (y.size - np.bincount(y).max()))


def _binned(values: Floats) -> Ints:
    sample = np.sort(values[:: 1 + values.size // ROWS_FOR_BINS])
    return np.searchsorted(sample[:: max(5, sample.size // STRENGTH_BINS)], values)
