"""Deal rows into folds: stratified, in whole units, or in time order."""

import warnings

import numpy as np
from scipy.sparse import csr_array
from sklearn.model_selection import KFold, StratifiedKFold

from harness.base.arrays import Floats, Ints, Ys
from harness.data.copies import renumbered
from harness.data.related.order import periods
from harness.data.splits.balance import counts_in, swapped
from harness.tasks.target import Target

MOST_PLACED_SINGLY = 500


def shuffled_folds(
    target: Target, y: Ys, units: Ints | None, count: int, seed: int | None
) -> Ints | None:
    """Each row's fold, in as many folds up to `count` as can each be scored.

    Without a seed, rows are dealt in order.
    """
    strata = target.strata(y)
    units = None if units is None else renumbered(units)
    for fewer in range(min(count, y.size if units is None else int(units.max()) + 1), 1, -1):
        if units is None:
            folds = _stratified(strata, fewer, seed)
        else:
            folds = in_units(strata, units, fewer, seed)
        if all(target.can_score(y[folds == fold]) for fold in range(fewer)):
            return folds
    return None


def _stratified(strata: Ints, count: int, seed: int | None) -> Ints:
    kind = StratifiedKFold if np.bincount(strata).max() >= count else KFold
    splitter = kind(count, shuffle=seed is not None, random_state=seed)
    folds = np.empty(strata.size, dtype=int)
    with warnings.catch_warnings(action="ignore"):  # rare classes are reported in our own words
        for fold, (_, scored) in enumerate(splitter.split(strata, strata)):
            folds[scored] = fold
    return folds


def unit_shares(strata: Ints, units: Ints) -> csr_array:
    """Each unit's share of each stratum, the rarest stratum first, and lastly of all rows."""
    counts = np.bincount(strata)
    rarity = np.argsort(np.argsort(counts, kind="stable"))
    shares = np.concatenate([1 / counts[strata], np.full(units.size, 1 / units.size)])
    columns = np.concatenate([rarity[strata], np.full(units.size, counts.size)])
    return csr_array((shares, (np.tile(units, 2), columns)))


def in_units(strata: Ints, units: Ints, count: int, seed: int | None) -> Ints:
    """Place the heavy units one by one where they fit best, then top each fold up with the rest.

    StratifiedGroupKFold visits every unit in Python, and balances classes but not sizes.
    """
    shares = unit_shares(strata, units)
    size = shares.shape[0]
    luck = np.linspace(1, 0, size) if seed is None else np.random.default_rng(seed).random(size)
    # Luck reorders units of about one weight, so that repeats differ.
    heaviest = np.argsort(-shares.max(axis=1).toarray().ravel() * (1 + luck), kind="stable")
    folds, filled = np.full(size, -1), np.zeros((count, shares.shape[1]))
    heavy = heaviest[:MOST_PLACED_SINGLY]
    for unit, own in zip(heavy, shares[heavy].toarray(), strict=True):
        # Not `@`, whose rounding settles a tie otherwise on another processor.
        folds[unit] = np.argmin((filled * own).sum(axis=1))
        filled[folds[unit]] += own
    if heavy.size == size:
        return swapped(folds, counts_in(units, strata, size), shares.toarray())[units]
    light = np.argsort(-luck, kind="stable")
    light = light[folds[light] < 0]
    rarest = shares.indices[shares.indptr[light]]
    for stratum in np.unique(rarest):
        own = light[rarest == stratum]
        folds[own] = _topping_up(filled[:, stratum], shares.data[shares.indptr[own]])
        for fold in range(count):
            filled[fold] += shares[own[folds[own] == fold]].sum(axis=0)
    return folds[units]


def _topping_up(filled: Floats, amounts: Floats) -> Ints:
    """Give each fold a run of the amounts, in proportion to what it lacks."""
    lacking = (1 / filled.size - filled).clip(1e-12)
    ends = np.cumsum(lacking) / lacking.sum() * amounts.sum()
    return np.searchsorted(ends[:-1], np.cumsum(amounts) - amounts / 2)


def time_blocks(target: Target, y: Ys, times: Ints, count: int) -> Ints:
    """Cut time into up to `count` blocks; one that cannot be scored joins its neighbour."""
    blocks = periods(times, count)
    merged, current = np.full_like(blocks, -1), 0
    for block in range(count):
        merged[blocks == block] = current
        if target.can_score(y[merged == current]):
            current += 1
    return np.minimum(merged, max(current - 1, 0))
