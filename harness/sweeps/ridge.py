"""Every penalty of ridge regression from one decomposition."""

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator

from harness.sweeps.data import Answers, Grid, Honours, SweepData, refit

WIDEST = 2000


@Honours(("sklearn.Ridge",), ("alpha",), ("random_state",))
def ridge_path(model: BaseEstimator, grid: Grid, data: SweepData) -> Answers:
    """`alpha`, on a dense matrix."""
    alphas = [setting.get("alpha", model.alpha) for setting in grid]
    if issparse(data.X) or data.X.shape[1] > WIDEST or min(alphas) <= 0:
        yield from refit(model, grid, data)
        return
    X, weights = np.asarray_chkfinite(data.X, float), data.fit_options.get("sample_weight")
    centre, level = np.average(X, 0, weights), np.average(data.y, 0, weights)
    X = X - centre
    weighted = X if weights is None else X * weights[:, None]
    variances, axes = np.linalg.eigh(weighted.T @ X)
    along = axes.T @ (weighted.T @ (data.y - level))
    scored = [(np.asarray(each, float) - centre) @ axes for each in data.scored]
    for alpha in alphas:
        slopes = along / (variances.clip(0) + alpha)
        yield [(each @ slopes + level)[:, None] for each in scored]
