"""Every `C` of a support vector machine from one kernel matrix."""

from dataclasses import replace

from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import rbf_kernel

from harness.sweeps.data import Answers, Grid, Honours, SweepData, refit

MOST_ROWS = 6000  # whose matrix takes 290 MB


@Honours(
    ("sklearn.SVC", "sklearn.SVR"),
    swept=("C", "epsilon"),
    free=("cache_size", "class_weight", "gamma", "random_state", "tol"),
)
def one_kernel(model: BaseEstimator, grid: Grid, data: SweepData) -> Answers:
    """`C` and `epsilon`, for a Gaussian kernel whose `gamma` is a number."""
    if data.y.size > MOST_ROWS or isinstance(model.gamma, str) or issparse(data.X):
        return refit(model, grid, data)
    own, *scored = (rbf_kernel(X, data.X, gamma=model.gamma) for X in (data.X, *data.scored))
    return refit(model.set_params(kernel="precomputed"), grid, replace(data, X=own, scored=scored))
