"""Small estimators for what scikit-learn leaves out."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.class_weight import compute_sample_weight


class Wrapper(ClassifierMixin, BaseEstimator):
    """A classifier that predicts its most probable class."""

    def predict(self, X: Any) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class LabelEncoded(Wrapper):
    """Lets a model that needs the labels 0, 1, 2, ... learn from any labels."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, **options: Any) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.estimator_ = clone(self.estimator).fit(X, codes, **options)
        return self

    def predict_proba(self, X: Any) -> Any:
        return self.estimator_.predict_proba(X).astype(float)


class Rebalanced(Wrapper):
    """Trains on balanced classes, then corrects probabilities back to the true frequencies.

    Classes are balanced by the sampler or, without one, by weights.
    """

    def __init__(self, estimator: Any = None, sampler: Any = None) -> None:
        self.estimator = estimator
        self.sampler = sampler

    def balance(self, X: Any, y: Any) -> tuple[Any, Any, dict[str, Any]]:
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        if self.sampler is None:
            self.correction_ = counts.astype(float)
            return X, codes, {"sample_weight": compute_sample_weight("balanced", codes)}
        sampler = clone(self.sampler)
        if hasattr(sampler, "categorical_features"):  # SMOTENC keeps 0/1 columns at 0 or 1
            sampler.categorical_features = np.isin(X, (0, 1)).all(axis=0).tolist()
        if hasattr(sampler, "k_neighbors"):
            sampler.k_neighbors = int(min(sampler.k_neighbors, counts.min() - 1))
        if getattr(sampler, "k_neighbors", 1) > 0:  # a lone row has no neighbour to mix with
            X, codes = sampler.fit_resample(X, codes)
        self.correction_ = counts / np.bincount(codes)
        return X, codes, {}

    def correct(self, proba: Any) -> Any:
        proba = proba * self.correction_
        return proba / proba.sum(axis=-1, keepdims=True)

    def fit(self, X: Any, y: Any) -> Self:
        X, codes, options = self.balance(X, y)
        self.estimator_ = clone(self.estimator).fit(X, codes, **options)
        return self

    def predict_proba(self, X: Any) -> Any:
        return self.correct(self.estimator_.predict_proba(X))


def recalibrate(proba: Any, slope: float, offset: float, floor: float) -> Any:
    """Temperature scaling; with an offset for the last of two classes, Platt scaling."""
    logits = slope * np.log(np.asarray(proba, dtype=float) + floor)
    logits[:, -1] += offset
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


class Recalibrated(Wrapper):
    """Applies a calibration that was learned from cross-validated predictions."""

    def __init__(self, estimator: Any, slope: float, offset: float, floor: float) -> None:
        self.estimator = estimator
        self.slope, self.offset, self.floor = slope, offset, floor

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_ = np.unique(y)
        self.estimator_ = clone(self.estimator).fit(X, y)
        return self

    def predict_proba(self, X: Any) -> Any:
        return recalibrate(self.estimator_.predict_proba(X), self.slope, self.offset, self.floor)
