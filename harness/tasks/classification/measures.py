"""How each classification metric is computed, for many candidates at once.

`proba` has the shape (..., rows, classes) and a confusion matrix (..., actual, predicted). Macro
averages run over the classes that a fold has, as scikit-learn's do.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from harness.base.arrays import Floats, Ints, Mask
from harness.tasks.classification.target import Target


@dataclass(frozen=True)
class Stakes:
    """The options that say how much each kind of mistake matters."""

    beta: float = 2.0
    cost_fp: float = 1.0
    cost_fn: float = 1.0


@dataclass(frozen=True)
class Probabilities:
    """What a metric of probabilities needs."""

    y: Ints
    proba: Floats
    positive: int | None

    @classmethod
    def of(
        cls, y: Ints, proba: Floats, threshold: float | None, target: Target, stakes: Stakes
    ) -> Self:
        return cls(y, proba, target.positive)

    def one_against_rest(self, measure: Callable[[Mask, Floats], float]) -> Floats:
        """The measure of the positive class, or its macro average."""
        judged = np.unique(self.y) if self.positive is None else [self.positive]
        flat = self.proba.reshape(-1, *self.proba.shape[-2:])
        values = [[measure(self.y == label, each[:, label]) for each in flat] for label in judged]
        return np.reshape(np.mean(values, axis=0), self.proba.shape[:-2])


class Counts:
    """What a metric of labels needs: each class's tallies, from confusion matrices."""

    def __init__(self, matrices: Ints | Floats, positive: int | None, stakes: Stakes) -> None:
        cells = np.asarray(matrices, dtype=float)
        self.positive, self.stakes = positive, stakes
        self.right: Floats = np.diagonal(cells, axis1=-2, axis2=-1)
        self.actual: Floats = cells.sum(axis=-1)
        self.called: Floats = cells.sum(axis=-2)
        self.total: Floats = self.actual.sum(axis=-1, keepdims=True)

    @classmethod
    def of(
        cls, y: Ints, proba: Floats, threshold: float | None, target: Target, stakes: Stakes
    ) -> Self:
        return cls(
            confusion(y, target.decide(proba, threshold), target.width), target.positive, stakes
        )

    def macro(self, by_class: Floats) -> Floats:
        return _mean_where(by_class, self.actual + self.called > 0)

    def positive_or_macro(self, by_class: Floats) -> Floats:
        return self.macro(by_class) if self.positive is None else by_class[..., self.positive]


def confusion(y: Ints, predicted: Ints, classes: int) -> Ints:
    cells = (y * classes + predicted).reshape(-1, y.size)
    counts = [np.bincount(each, minlength=classes**2) for each in cells]
    return np.reshape(counts, (*predicted.shape[:-1], classes, classes))


def confusion_by_threshold(y: Ints, proba: Floats, thresholds: Floats, positive: int) -> Ints:
    """One confusion matrix a threshold, from one sort of each class."""
    matrices = np.empty((len(thresholds), 2, 2), dtype=np.int32)
    for label in (0, 1):
        scores = np.sort(proba[y == label, positive])
        below = scores.searchsorted(thresholds)
        matrices[:, label, 1 - positive] = below
        matrices[:, label, positive] = scores.size - below
    return matrices


def _ratio(top: Floats, bottom: Floats) -> Floats:
    zeros = np.zeros(np.broadcast(top, bottom).shape)
    return np.asarray(np.divide(top, bottom, out=zeros, where=bottom > 0))


def _mean_where(values: Floats, counted: Mask) -> Floats:
    return np.asarray((values * counted).sum(axis=-1) / counted.sum(axis=-1))


def _tallies(is_member: Mask, scores: Floats) -> tuple[Ints, Ints]:
    """For each member: the rows that score below it, and those that score no higher."""
    ordered, own = np.sort(scores), np.sort(scores[is_member])
    return ordered.searchsorted(own, "left"), ordered.searchsorted(own, "right")


def _auc(is_member: Mask, scores: Floats) -> float:
    below, up_to = _tallies(is_member, scores)
    members = below.size
    return float(((below + up_to).sum() - members**2) / (2 * members * (scores.size - members)))


def _average_precision(is_member: Mask, scores: Floats) -> float:
    below, _ = _tallies(is_member, scores)
    return float(np.mean((below.size - below.searchsorted(below)) / (scores.size - below)))


def auc(given: Probabilities) -> Floats:
    return given.one_against_rest(_auc)


def average_precision(given: Probabilities) -> Floats:
    return given.one_against_rest(_average_precision)


def log_loss(given: Probabilities) -> Floats:
    tiny, of_truth = np.finfo(float).eps, given.proba[..., np.arange(given.y.size), given.y]
    return np.asarray(-np.log(of_truth.clip(tiny, 1 - tiny)).mean(axis=-1))


def accuracy(counts: Counts) -> Floats:
    return np.asarray(counts.right.sum(axis=-1) / counts.total[..., 0])


def balanced_accuracy(counts: Counts) -> Floats:
    return _mean_where(_ratio(counts.right, counts.actual), counts.actual > 0)


def mcc(counts: Counts) -> Floats:
    total, actual, called = counts.total[..., 0], counts.actual, counts.called
    agreement = counts.right.sum(axis=-1) * total - (actual * called).sum(axis=-1)
    spread = (total**2 - (called**2).sum(axis=-1)) * (total**2 - (actual**2).sum(axis=-1))
    return _ratio(agreement, np.sqrt(spread))


def _f_by_class(counts: Counts, beta: float) -> Floats:
    return _ratio((1 + beta**2) * counts.right, beta**2 * counts.actual + counts.called)


def f1(counts: Counts) -> Floats:
    return counts.positive_or_macro(_f_by_class(counts, 1))


def f1_macro(counts: Counts) -> Floats:
    return counts.macro(_f_by_class(counts, 1))


def fbeta(counts: Counts) -> Floats:
    return counts.positive_or_macro(_f_by_class(counts, counts.stakes.beta))


def precision(counts: Counts) -> Floats:
    return counts.positive_or_macro(_ratio(counts.right, counts.called))


def recall(counts: Counts) -> Floats:
    return counts.positive_or_macro(_ratio(counts.right, counts.actual))


def specificity(counts: Counts) -> Floats:
    others = counts.total - counts.actual
    return counts.positive_or_macro(_ratio(others - counts.called + counts.right, others))


def cost(counts: Counts) -> Floats:
    false_alarms, misses = counts.called - counts.right, counts.actual - counts.right
    paid = counts.stakes.cost_fp * false_alarms + counts.stakes.cost_fn * misses
    return counts.positive_or_macro(paid / counts.total)
