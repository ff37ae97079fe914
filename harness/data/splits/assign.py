"""Deal rows into folds: stratified, by group, or in time order."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold

# StratifiedGroupKFold visits every group in Python; many small groups balance by themselves.
MOST_GROUPS_PLACED = 500


def has_two_classes(y: Any) -> bool:
    return bool(y.size and y.min() != y.max())


def joined(first: Any | None, second: Any | None) -> Any | None:
    """The smallest units that keep together the rows of both groupings."""
    if first is None or second is None:
        return second if first is None else first
    size = first.max() + second.max() + 2
    links = coo_array((np.ones(first.size), (first, first.max() + 1 + second)), (size, size))
    return connected_components(links, directed=False)[1][first]


def _numbered(splitter: Any, y: Any, units: Any | None = None) -> Any:
    folds = np.empty(y.size, dtype=int)
    with warnings.catch_warnings(action="ignore"):  # rare classes are reported in our own words
        for fold, (_, scored) in enumerate(splitter.split(y, y, units)):
            folds[scored] = fold
    return folds


def _stratified(y: Any, count: int, seed: int | None) -> Any:
    kind = StratifiedKFold if np.bincount(y).max() >= count else KFold
    return _numbered(kind(count, shuffle=seed is not None, random_state=seed), y)


def _grouped(y: Any, units: Any, count: int, seed: int | None) -> Any:
    if units.max() < MOST_GROUPS_PLACED and np.bincount(y).max() >= count:
        splitter = StratifiedGroupKFold(count, shuffle=seed is not None, random_state=seed)
        return _numbered(splitter, y, units)
    rarity = np.argsort(np.argsort(np.bincount(y)))[y]
    rarest = pd.Series(rarity).groupby(units).min().to_numpy()
    luck = (
        np.zeros(rarest.size) if seed is None else np.random.default_rng(seed).random(rarest.size)
    )
    # Class by class and largest first, dealt to and fro so that no fold always gets the larger.
    turn = np.argsort(np.lexsort((luck, -np.bincount(units), rarest))) % (2 * count)
    return np.minimum(turn, 2 * count - 1 - turn)[units]


def shuffled_folds(y: Any, units: Any | None, count: int, seed: int | None) -> Any | None:
    """Each row's fold, in as many folds up to `count` as can each hold two classes.

    Without a seed, rows are dealt in order.
    """
    units = None if units is None else pd.factorize(units)[0]
    for fewer in range(min(count, y.size if units is None else units.max() + 1), 1, -1):
        folds = _stratified(y, fewer, seed) if units is None else _grouped(y, units, fewer, seed)
        if all(has_two_classes(y[folds == fold]) for fold in range(fewer)):
            return folds
    return None


def time_blocks(y: Any, times: Any, count: int) -> Any:
    """Cut time into up to `count` blocks; one with a single class joins its neighbour."""
    blocks = np.searchsorted(np.sort(times), times) * count // times.size
    merged, current = np.full_like(blocks, -1), 0
    for block in range(count):
        merged[blocks == block] = current
        current += has_two_classes(y[merged == current])
    return np.minimum(merged, max(current - 1, 0))
