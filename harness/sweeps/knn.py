"""Every number of neighbours, and both weightings, from one query."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing

from harness.base.arrays import Floats, Ints, Matrix
from harness.portable.neighbors import vote_weights
from harness.sweeps.data import Answers, Grid, Honours, SweepData
from harness.sweeps.nearest import METRICS, nearest_rows

WEIGHTINGS = ("uniform", "distance")
HONOURS = Honours(
    (
        *("sklearn.KNeighborsClassifier", "sklearn.KNeighborsRegressor"),
        *("harness.ShuffledNeighborsClassifier", "harness.ShuffledNeighborsRegressor"),
        *("harness.CellNeighborsClassifier", "harness.CellNeighborsRegressor"),
    ),
    swept=("n_neighbors", "weights"),
    free=(
        *("algorithm", "leaf_size", "metric", "metric_params", "n_jobs", "p"),
        *("cell_rows", "overlap", "random_state"),
    ),
    only={"weights": WEIGHTINGS},
)

type Query = Callable[[Matrix, int], tuple[Floats, Ints]]


@HONOURS
def neighbors(model: BaseEstimator, grid: Grid, data: SweepData) -> Answers:
    """`n_neighbors` and `weights`. Rows tied for last place may differ from a plain fit's."""
    yield from _by_votes(model, grid, _as_fitted(model, data), model.kneighbors)


@HONOURS
def neighbors_by_products(model: BaseEstimator, grid: Grid, data: SweepData) -> Answers:
    """As `neighbors`, but faster where every dense row is compared with every other.

    It orders tied rows in its own way, so a run reproduces only with the one that it names.
    """
    data = _as_fitted(model, data)
    query: Query = model.kneighbors
    metric = getattr(model, "effective_metric_", None)
    is_exhaustive = metric == "cosine" or getattr(model, "algorithm", None) == "brute"
    is_plain = metric in METRICS and not model.metric_params and isinstance(data.X, np.ndarray)
    if is_exhaustive and is_plain and all(np.isfinite(X).all() for X in data.scored):
        query = partial(nearest_rows, data.X, metric=str(metric))
    yield from _by_votes(model, grid, data, query)


def _as_fitted(model: BaseEstimator, data: SweepData) -> SweepData:
    """Fits the model, and gives the rows in the order in which it numbers them."""
    order = getattr(data.fit(model), "order_", None)
    return (
        data if order is None else replace(data, X=_safe_indexing(data.X, order), y=data.y[order])
    )


def _by_votes(model: BaseEstimator, grid: Grid, data: SweepData, query: Query) -> Answers:
    settings = [{"n_neighbors": model.n_neighbors, "weights": model.weights} | s for s in grid]
    most = min(max(setting["n_neighbors"] for setting in settings), data.y.size)
    tallies = [_Votes(data, *query(X, most)) for X in data.scored]
    for setting in settings:
        if setting["n_neighbors"] > most:
            return
        yield [votes.among(setting["n_neighbors"], setting["weights"]) for votes in tallies]


class _Votes:
    def __init__(self, data: SweepData, distances: Floats, nearest: Ints) -> None:
        self.weights = {name: vote_weights(distances, name) for name in WEIGHTINGS}
        self.classes = data.classes
        self.cells = data.y[nearest] + self.classes * np.arange(len(nearest))[:, None]

    def among(self, count: int, weighting: str) -> Floats:
        cells, weights = self.cells[:, :count], self.weights[weighting][:, :count]
        if not self.classes:  # then the cells are the neighbours' own values
            return np.asarray(np.average(cells, axis=1, weights=weights, keepdims=True))
        votes = np.bincount(cells.ravel(), weights.ravel(), len(self.cells) * self.classes)
        by_class = votes.reshape(-1, self.classes)
        return np.asarray(by_class / by_class.sum(axis=1, keepdims=True))
