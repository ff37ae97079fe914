"""Nearest neighbours on sorted tables, and on those too large to compare every pair of rows."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.cluster import KMeans
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors
from sklearn.utils import shuffle


class Shuffled:
    """Of rows that are equally near, the first win. In a sorted table that favours one label."""

    def fit(self, X: Any, y: ArrayLike) -> Any:
        X, y, self.order_ = shuffle(X, y, np.arange(np.size(y)), random_state=0)
        return super().fit(X, y)  # type: ignore[misc]


class ShuffledNeighborsClassifier(Shuffled, KNeighborsClassifier):
    pass


class ShuffledNeighborsRegressor(Shuffled, KNeighborsRegressor):
    pass


class CellNeighbors(BaseEstimator):
    """Cuts the space into k-means cells, and seeks a row's neighbours among its cell's members.

    A training row is a member of its `overlap` nearest cells, so few neighbours lie over a border.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        weights: str = "uniform",
        cell_rows: int = 1000,
        overlap: int = 8,
        random_state: int | None = None,
    ) -> None:
        self.n_neighbors, self.weights = n_neighbors, weights
        self.cell_rows, self.overlap, self.random_state = cell_rows, overlap, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.rows_, self.y_ = np.asarray(X, dtype=float), np.asarray(y)
        order = np.random.default_rng(self.random_state).permutation(len(self.y_))
        cells = 1 + order.size // self.cell_rows
        means = KMeans(cells, init="random", n_init=1, max_iter=10, random_state=self.random_state)
        self.centres_ = means.fit(self.rows_[order[: 40 * cells]]).cluster_centers_
        homes = self._cells_near(self.rows_[order], min(self.overlap, cells)).T.ravel()
        by_cell = order[homes.argsort(kind="stable") % order.size]
        members = np.split(by_cell, np.bincount(homes, minlength=cells).cumsum()[:-1])
        # Masses of equal rows would swell a cell. Those for which it is the nearest come first.
        self.members_ = [each[: 4 * self.overlap * self.cell_rows] for each in members]
        return self

    def _cells_near(self, X: ArrayLike, count: int) -> Any:
        search = NearestNeighbors(algorithm="brute").fit(self.centres_)
        return search.kneighbors(X, count, return_distance=False)

    def kneighbors(self, X: ArrayLike, count: int) -> tuple[Any, Any]:
        """The distances and positions of each row's neighbours, nearest first."""
        X = np.asarray(X, dtype=float)
        distances, nearest = np.empty((len(X), count)), np.empty((len(X), count), dtype=int)
        homes = self._cells_near(X, 1)[:, 0]
        for cell in np.unique(homes):
            members, is_here = self.members_[cell], homes == cell
            if members.size < count:
                members = np.arange(len(self.rows_))
            search = NearestNeighbors(algorithm="brute").fit(self.rows_[members])
            distances[is_here], found = search.kneighbors(X[is_here], count)
            nearest[is_here] = members[found]
        return distances, nearest

    def _votes(self, X: ArrayLike) -> tuple[Any, Any]:
        """Each row's neighbours' targets, and their shares of the vote."""
        distances, nearest = self.kneighbors(X, self.n_neighbors)
        votes = vote_weights(distances, self.weights)
        return self.y_[nearest], votes / votes.sum(axis=1, keepdims=True)


def vote_weights(distances: Any, weights: str) -> Any:
    """As in scikit-learn, where under `distance` exact matches take the whole vote."""
    if weights == "uniform":
        return np.ones_like(distances)
    if weights != "distance":
        raise ValueError(f"weights must be 'uniform' or 'distance', not {weights!r}")
    is_exact = distances == 0
    return np.where(is_exact[:, :1], is_exact, 1 / np.where(is_exact, 1, distances))


class CellNeighborsClassifier(ClassifierMixin, CellNeighbors):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        return super().fit(X, codes)

    def predict_proba(self, X: ArrayLike) -> Any:
        codes, shares = self._votes(X)
        return np.transpose([(shares * (codes == n)).sum(1) for n in range(self.classes_.size)])

    def predict(self, X: ArrayLike) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class CellNeighborsRegressor(RegressorMixin, CellNeighbors):
    def predict(self, X: ArrayLike) -> Any:
        values, shares = self._votes(X)
        return (values * shares).sum(axis=1)
