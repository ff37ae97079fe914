"""How much one column says of a quantity."""

import numpy as np
import pandas as pd

from harness.base.arrays import Floats
from harness.portable.columns import BLANKS

ROWS_READ = 5000
FEWEST_VALUES = 10
MOST_REVERSALS = 0.02  # of the steps from one value to the next
SAME = 0.9999
FEWEST_IN_A_BIN = 3


def strength(column: pd.Series, y: Floats) -> float:
    """The share of the variance of the target's ranks that a column explains."""
    stride = 1 + y.size // ROWS_READ
    pairs = pd.DataFrame({"x": column.to_numpy()[::stride], "y": y[::stride]}).dropna()
    values, amounts = pairs.nunique()
    if min(values, amounts) < 2:
        return 0.0
    ranks, coverage = pairs["y"].rank(), len(pairs) * stride / y.size
    is_coarse = values < amounts and values <= len(pairs) / FEWEST_IN_A_BIN
    if is_coarse and _are_bins(pairs[~pairs["x"].isin(BLANKS)]):
        return np.inf
    if column.dtype != float:
        if values > len(pairs) / 4:
            return 0.0
        explained = float(ranks.groupby(pairs["x"]).transform("mean").var() / ranks.var())
        # A level may fix the value, as a product does its price, without being made from it.
        return np.inf if explained >= SAME and values == amounts else explained
    correlation = float(ranks.corr(pairs["x"].rank()))
    is_fine = values >= min(FEWEST_VALUES, np.unique(y[::stride]).size) and not is_coarse
    if is_fine and (correlation**2 >= SAME or _never_turns(pairs, np.sign(correlation))):
        return np.inf
    return correlation**2 * min(coverage, 1)


def _never_turns(pairs: pd.DataFrame, direction: float) -> bool:
    """In other units, on another scale or rounded, the target still keeps its order."""
    ordered = pairs.assign(y=direction * pairs["y"]).sort_values(["x", "y"]).to_numpy()
    across, up = np.diff(ordered, axis=0).T
    steps = up[(across > 0) & (up != 0)]
    is_evidence = steps.size >= FEWEST_VALUES - 1 or steps.size == pairs["y"].nunique() - 1
    return bool(is_evidence and steps.size and np.mean(steps < 0) <= MOST_REVERSALS)


def _are_bins(pairs: pd.DataFrame) -> bool:
    """Each value holds a range of the target, and the next one starts right where it ends.

    A strong but fair category leaves its ranges overlapping, or else thinning out to a gap.
    """
    ordered = pairs.sort_values("y")
    codes, y = pd.factorize(ordered["x"])[0], ordered["y"].to_numpy()
    sizes, borders = np.bincount(codes), np.flatnonzero(np.diff(codes)) + 1
    if sizes.size < 2 or borders.size >= (1 + MOST_REVERSALS) * sizes.size - 0.5:
        return False
    if (y[borders] == y[borders - 1]).mean() > 0.1:  # one value on both sides
        return False
    # One value may have a level to itself, as no sales have a closed shop.
    if sizes.size == 2 and ordered.groupby(codes)["y"].nunique().min() == 1:
        return False
    runs = np.diff(np.r_[0, borders, y.size])
    shorter = np.minimum(runs[1:], runs[:-1])
    borders, shorter = (each[shorter >= FEWEST_IN_A_BIN] for each in (borders, shorter))
    if not borders.size:
        return False
    # Rows lie as densely across a border as on both sides of it.
    reach = np.maximum(shorter // 5, 1)
    below, above, span = borders - reach, borders + reach - 1, 2 * reach - 1
    across = y[above] - y[below] - np.diff(np.unique(y)).min()
    beside = y[below] - y[below - span] + y[above + span] - y[above]
    # The step that a border falls in is twice as long as others, on average.
    return bool(np.mean(across / (span + 1) <= beside / span) >= 0.5)
