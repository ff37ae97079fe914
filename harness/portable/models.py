"""Small classifiers for what scikit-learn leaves out."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone


class Wrapper(ClassifierMixin, BaseEstimator):
    """A classifier that predicts its most probable class."""

    def predict(self, X: ArrayLike) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class Guess(Wrapper):
    """Ignores the features and names classes at random: in these shares, or in their own."""

    def __init__(self, shares: Sequence[float] | None = None, random_state: int = 0) -> None:
        self.shares, self.random_state = shares, random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        counts = np.bincount(codes, sample_weight)
        self.shares_ = counts / counts.sum() if self.shares is None else self.shares
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        random = np.random.default_rng(self.random_state)
        return random.multinomial(1, self.shares_, np.shape(X)[0]).astype(float)


class LabelEncoded(Wrapper):
    """Lets a model that needs the labels 0, 1, 2, ... learn from any labels."""

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    def fit(self, X: ArrayLike, y: ArrayLike, **options: ArrayLike) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.estimator_ = clone(self.estimator).fit(X, codes, **options)
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(self.estimator_.predict_proba(X), dtype=float)


class Flipped(LabelEncoded):
    """Shows a model the first of two classes as class 1, which its settings take for positive."""

    def fit(self, X: ArrayLike, y: ArrayLike, **options: ArrayLike) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.estimator_ = clone(self.estimator).fit(X, codes.max() - codes, **options)
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        return super().predict_proba(X)[:, ::-1]


class Around(Wrapper):
    """Fits another model as it is."""

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    def fit(self, X: ArrayLike, y: ArrayLike, **options: ArrayLike) -> Self:
        self.classes_, self.estimator_ = np.unique(y), clone(self.estimator).fit(X, y, **options)
        return self


def from_margins(margins: ArrayLike) -> NDArray[np.float64]:
    """Shares in the order of a decision function. Wide margins are damped, so that none tie."""
    values = np.arcsinh(np.asarray(margins, dtype=float))
    odds = np.exp(np.column_stack([-values, values]) if values.ndim == 1 else 2 * values)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


class Margins(Around):
    """Gives a model with only a decision function probabilities, for a calibration to correct."""

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        return from_margins(self.estimator_.decision_function(X))


class Rebalanced(Wrapper):
    """Trains on balanced classes, then scales probabilities back by the true frequencies.

    Classes are balanced by the sampler or, without one, by weights. The scaling is right only for
    a model that followed the balance, so recipes put `Recalibrated` around this.
    """

    def __init__(self, estimator: BaseEstimator = None, sampler: BaseEstimator = None) -> None:
        self.estimator = estimator
        self.sampler = sampler

    def balance(
        self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None
    ) -> tuple[ArrayLike, NDArray[np.intp], dict[str, Any]]:
        self.classes_, codes = np.unique(y, return_inverse=True)
        counts = np.bincount(codes, sample_weight)
        if self.sampler is None:
            self.correction_ = counts.astype(float)
            factors = (counts.sum() / (counts.size * self.correction_))[codes]
            weights = factors if sample_weight is None else factors * sample_weight
            return X, codes, {"sample_weight": weights}
        sampler = clone(self.sampler)
        if hasattr(sampler, "categorical_features"):  # SMOTENC keeps 0/1 columns at 0 or 1
            sampler.categorical_features = np.isin(X, (0, 1)).all(axis=0).tolist()
        if hasattr(sampler, "k_neighbors"):
            sampler.k_neighbors = int(min(sampler.k_neighbors, counts.min() - 1))
        if getattr(sampler, "k_neighbors", 1) > 0:  # a lone row has no neighbour to mix with
            X, codes = sampler.fit_resample(X, codes)
        self.correction_ = counts / np.bincount(codes)
        return X, codes, {}

    def correct(self, proba: ArrayLike) -> NDArray[np.float64]:
        scaled = np.asarray(proba) * self.correction_
        return np.asarray(scaled / scaled.sum(axis=-1, keepdims=True))

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> Self:
        X, codes, options = self.balance(X, y, sample_weight)
        self.estimator_ = clone(self.estimator).fit(X, codes, **options)
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        return self.correct(self.estimator_.predict_proba(X))


def recalibrate(
    proba: ArrayLike, counts: Any, slope: float, offset: float, floor: float, prior: float = 0
) -> NDArray[np.float64]:
    """Temperature scaling; with an offset for the last of two classes, Platt scaling.

    `prior` tilts the classes by that power of their `counts`.
    """
    logits = slope * np.log(np.asarray(proba, dtype=float) + floor) + prior * np.log(counts)
    logits[:, -1] += offset
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


class Recalibrated(Wrapper):
    """Applies a calibration that was learned from cross-validated predictions."""

    def __init__(
        self, estimator: BaseEstimator, slope: float, offset: float, floor: float, prior: float = 0
    ) -> None:
        self.estimator = estimator
        self.slope, self.offset, self.floor, self.prior = slope, offset, floor, prior

    def fit(self, X: ArrayLike, y: ArrayLike, **options: ArrayLike) -> Self:
        self.classes_, self.counts_ = np.unique(y, return_counts=True)
        self.estimator_ = clone(self.estimator).fit(X, y, **options)
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        proba = self.estimator_.predict_proba(X)
        return recalibrate(proba, self.counts_, self.slope, self.offset, self.floor, self.prior)
