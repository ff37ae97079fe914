"""Classification metrics, computed for many candidates at once.

`proba` has the shape (..., rows, classes) and a confusion matrix (..., actual, predicted). Macro
averages run over the classes that a fold has, as scikit-learn's do.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

FROM_PROBABILITIES = ("auc", "average_precision", "log_loss")
REPORTED = (
    *("auc", "f1", "f1_macro", "average_precision", "accuracy", "balanced_accuracy"),
    *("log_loss", "mcc", "precision", "recall", "specificity"),
)
LOWER_IS_BETTER = ("log_loss", "cost")


def _ratio(top: Any, bottom: Any) -> Any:
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom > 0)


def _mean_where(values: Any, counted: Any) -> Any:
    return (values * counted).sum(axis=-1) / counted.sum(axis=-1)


def _tallies(is_member: Any, scores: Any) -> tuple[Any, Any]:
    """For each member: the rows that score below it, and those that score no higher."""
    ordered, own = np.sort(scores), np.sort(scores[is_member])
    return ordered.searchsorted(own, "left"), ordered.searchsorted(own, "right")


def _auc(is_member: Any, scores: Any) -> float:
    below, up_to = _tallies(is_member, scores)
    members = below.size
    return float(((below + up_to).sum() - members**2) / (2 * members * (scores.size - members)))


def _average_precision(is_member: Any, scores: Any) -> float:
    below, _ = _tallies(is_member, scores)
    return float(np.mean((below.size - below.searchsorted(below)) / (scores.size - below)))


def log_loss(y: Any, proba: Any) -> Any:
    tiny = np.finfo(float).eps
    return -np.log(proba[..., np.arange(y.size), y].clip(tiny, 1 - tiny)).mean(axis=-1)


def confusion(y: Any, predicted: Any, classes: int) -> Any:
    cells = (y * classes + predicted).reshape(-1, y.size)
    counts = [np.bincount(each, minlength=classes**2) for each in cells]
    return np.reshape(counts, (*predicted.shape[:-1], classes, classes))


@dataclass(frozen=True)
class Metrics:
    """The metrics of one problem; `positive` is None unless there are two classes."""

    classes: int
    positive: int | None
    beta: float = 2.0
    cost_fp: float = 1.0
    cost_fn: float = 1.0

    def decide(self, proba: Any, threshold: float | None = None) -> Any:
        """The most probable class, or the positive one wherever it reaches the threshold."""
        if threshold is None or self.positive is None:
            return proba.argmax(axis=-1)
        return np.where(proba[..., self.positive] >= threshold, self.positive, 1 - self.positive)

    def score(self, name: str, y: Any, proba: Any, threshold: float | None = None) -> Any:
        if name == "log_loss":
            return log_loss(y, proba)
        if name in FROM_PROBABILITIES:
            return self._ranking(_auc if name == "auc" else _average_precision, y, proba)
        return self.of_confusion(name, confusion(y, self.decide(proba, threshold), self.classes))

    def _ranking(self, measure: Any, y: Any, proba: Any) -> Any:
        judged = np.unique(y) if self.positive is None else [self.positive]
        flat = proba.reshape(-1, *proba.shape[-2:])
        values = [[measure(y == label, each[:, label]) for each in flat] for label in judged]
        return np.mean(values, axis=0).reshape(proba.shape[:-2])

    def of_confusion(self, name: str, matrix: Any) -> Any:
        matrix = np.asarray(matrix, dtype=float)
        right = np.diagonal(matrix, axis1=-2, axis2=-1)
        actual, called = matrix.sum(axis=-1), matrix.sum(axis=-2)
        total = actual.sum(axis=-1)
        if name == "accuracy":
            return right.sum(axis=-1) / total
        if name == "balanced_accuracy":
            return _mean_where(_ratio(right, actual), actual > 0)
        if name == "mcc":
            agreement = right.sum(axis=-1) * total - (actual * called).sum(axis=-1)
            spread = (total**2 - (called**2).sum(axis=-1)) * (total**2 - (actual**2).sum(axis=-1))
            return _ratio(agreement, np.sqrt(spread))
        by_class = self._by_class(name, right, actual, called, total[..., None])
        if self.positive is None or name == "f1_macro":
            return _mean_where(by_class, actual + called > 0)
        return by_class[..., self.positive]

    def _by_class(self, name: str, right: Any, actual: Any, called: Any, total: Any) -> Any:
        if name == "precision":
            return _ratio(right, called)
        if name == "recall":
            return _ratio(right, actual)
        if name == "specificity":
            return _ratio(total - actual - called + right, total - actual)
        if name == "cost":
            return (self.cost_fp * (called - right) + self.cost_fn * (actual - right)) / total
        weight = self.beta**2 if name == "fbeta" else 1.0
        return _ratio((1 + weight) * right, weight * actual + called)

    def confusion_by_threshold(self, y: Any, proba: Any, thresholds: Any) -> Any:
        """One confusion matrix a threshold, from one sort of each class."""
        assert self.positive is not None
        matrices = np.empty((len(thresholds), 2, 2), dtype=np.int32)
        for label in (0, 1):
            scores = np.sort(proba[y == label, self.positive])
            below = scores.searchsorted(thresholds)
            matrices[:, label, 1 - self.positive] = below
            matrices[:, label, self.positive] = scores.size - below
        return matrices
