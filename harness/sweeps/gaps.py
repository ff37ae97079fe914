"""Learn what to fill in only for the columns that have gaps."""

from collections.abc import Callable

import numpy as np
from sklearn.base import BaseEstimator

from harness.base.arrays import Ints, Matrix
from harness.sweeps.data import Memo


def fill_where_needed(
    imputer: BaseEstimator, cells: Matrix, train: Ints, memo: Memo
) -> Callable[[Ints], Matrix] | None:
    """A SimpleImputer's output for any rows. By itself it sorts every column to find its median.

    None unless it leaves a column of numbers without gaps just as it is.
    """
    if cells.dtype != float or not imputer.keep_empty_features:
        return None
    if repr(imputer.missing_values) != "nan":
        return None
    gapped = memo("gapped", lambda: np.flatnonzero(np.isnan(cells).any(axis=0)))
    if not gapped.size:
        return lambda rows: cells.take(rows, axis=0)
    imputer.fit(cells[np.ix_(train, gapped)])

    def filled(rows: Ints) -> Matrix:
        X = cells.take(rows, axis=0)
        X[:, gapped], indicators = np.hsplit(imputer.transform(X[:, gapped]), [gapped.size])
        return np.hstack([X, indicators]) if indicators.size else X

    return filled
