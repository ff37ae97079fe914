"""Exact nearest rows of a dense matrix, about twice as fast as scikit-learn finds many of them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.preprocessing import normalize

from harness.base.arrays import Floats, Ints

BLOCK_CELLS = 250_000  # distances at a time, which then stay in the processor's cache
FEWEST_ROWS = 16  # of a block

type Distances = Callable[[slice], Floats]


def nearest_rows(train: Floats, scored: Floats, count: int, metric: str) -> tuple[Floats, Ints]:
    """As `kneighbors` gives them, for a metric in `METRICS`."""
    distances_of = METRICS[metric](np.asarray(train, float), np.asarray(scored, float))
    step = _block_rows(*train.shape)
    blocks = [
        _smallest(distances_of(slice(start, start + step)), count)
        for start in range(0, len(scored), step)
    ]
    distances, rows = (np.concatenate(each) for each in zip(*blocks, strict=True))
    distances = distances.clip(0)
    return np.sqrt(distances) if metric == "euclidean" else distances, rows


def _block_rows(rows: int, width: int) -> int:
    """Each block reads all of a matrix too large for the cache, so a wide one gets fewer blocks.

    Multiples of the fewest rows round alike, and so give tied rows in the same order.
    """
    if (fitting := BLOCK_CELLS // rows) >= FEWEST_ROWS:
        return fitting
    return FEWEST_ROWS * int(np.clip(width // FEWEST_ROWS, 1, 4))


def _smallest(values: Floats, count: int) -> tuple[Floats, Ints]:
    """Each row's least values, in order. They lie in the groups whose own least are lowest."""
    size = int(np.sqrt(values.shape[1] / count))
    groups = values.shape[1] // size
    least = values[:, : groups * size].reshape(-1, size, groups).min(axis=1)
    lowest = np.argpartition(least, count - 1, axis=1)[:, :count]
    members = (lowest[:, None, :] + groups * np.arange(size)[:, None]).reshape(len(values), -1)
    left_over = np.tile(np.arange(groups * size, values.shape[1]), (len(values), 1))
    columns = np.hstack([members, left_over])
    found = _along_rows(values, columns)
    kept = np.argpartition(found, count - 1, axis=1)[:, :count]
    kept = _along_rows(kept, _along_rows(found, kept).argsort(axis=1))
    return _along_rows(found, kept), _along_rows(columns, kept)


def _along_rows[T: np.generic](values: NDArray[T], columns: Ints) -> NDArray[T]:
    """As `take_along_axis`, for the second axis."""
    starts = values.shape[1] * np.arange(len(values))[:, None]
    return np.asarray(values.ravel().take(starts + columns))


def _products(train: Floats, scored: Floats, offsets: Floats, own: Floats) -> Distances:
    """`offsets + own - scored @ train.T` as one product, with no further pass over it."""
    right = np.vstack([-train.T, offsets, np.ones(len(train))])
    left = np.column_stack([scored, np.ones(len(scored)), own])
    return lambda rows: left[rows] @ right


def _squared_euclidean(train: Floats, scored: Floats) -> Distances:
    return _products(2 * train, scored, (train**2).sum(axis=1), (scored**2).sum(axis=1))


def _cosine(train: Floats, scored: Floats) -> Distances:
    ones, zeros = np.ones(len(train)), np.zeros(len(scored))
    return _products(normalize(train), normalize(scored), ones, zeros)


def _manhattan(train: Floats, scored: Floats) -> Distances:
    """Between zeros and ones a difference is its own square, and squares are far quicker."""
    is_binary = np.isin(train, (0, 1)).all(axis=0) & np.isin(scored, (0, 1)).all(axis=0)
    squares = _squared_euclidean(train[:, is_binary], scored[:, is_binary])
    train, scored = (np.ascontiguousarray(each[:, ~is_binary]) for each in (train, scored))

    def distances_of(rows: slice) -> Floats:
        found: Floats = cdist(scored[rows], train, "cityblock")
        return found + squares(rows) if is_binary.any() else found

    return distances_of


METRICS = {"euclidean": _squared_euclidean, "cosine": _cosine, "manhattan": _manhattan}
