"""How much one column says of a quantity."""

import numpy as np
import pandas as pd

from harness.base.arrays import Floats

ROWS_READ = 5000
FEWEST_VALUES = 10
MOST_REVERSALS = 0.02  # of the steps from one value to the next
SAME = 0.9999


def strength(column: pd.Series, y: Floats) -> float:
    """The share of the variance of the target's ranks that a column explains."""
    stride = 1 + y.size // ROWS_READ
    pairs = pd.DataFrame({"x": column.to_numpy()[::stride], "y": y[::stride]}).dropna()
    values, amounts = pairs.nunique()
    if min(values, amounts) < 2:
        return 0.0
    ranks, coverage = pairs["y"].rank(), len(pairs) * stride / y.size
    is_fine = values >= min(FEWEST_VALUES, np.unique(y[::stride]).size)
    if column.dtype != float:
        if values > len(pairs) / 4:
            return 0.0
        explained = float(ranks.groupby(pairs["x"]).transform("mean").var() / ranks.var())
        # A level may fix the value, as a product does its price, without being made from it.
        return np.inf if explained >= SAME and values == amounts else explained
    correlation = float(ranks.corr(pairs["x"].rank()))
    if is_fine and (correlation**2 >= SAME or _never_turns(pairs, np.sign(correlation))):
        return np.inf
    return correlation**2 * min(coverage, 1)


def _never_turns(pairs: pd.DataFrame, direction: float) -> bool:
    """In other units, on another scale, rounded or binned, the target still keeps its order."""
    ordered = pairs.assign(y=direction * pairs["y"]).sort_values(["x", "y"]).to_numpy()
    across, up = np.diff(ordered, axis=0).T
    steps = up[(across > 0) & (up != 0)]
    is_evidence = steps.size >= FEWEST_VALUES - 1 or steps.size == pairs["y"].nunique() - 1
    return bool(is_evidence and steps.size and np.mean(steps < 0) <= MOST_REVERSALS)
