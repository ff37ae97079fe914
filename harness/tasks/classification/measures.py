"""How each classification metric is computed, for many candidates at once.

`proba` has the shape (..., rows, classes) and a confusion matrix (..., actual, predicted). Macro
averages run over the classes that a fold has, as scikit-learn's do.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from harness.base.arrays import Floats, Ints, Mask
from harness.config.options import TaskName
from harness.tasks.classification.target import Classes
from harness.tasks.truth import Truth


@dataclass(frozen=True)
class Stakes:
    """The options that say how much each kind of mistake matters."""

    beta: float = 2.0
    cost_fp: float = 1.0
    cost_fn: float = 1.0


@dataclass(frozen=True)
class Probabilities:
    """What a metric of probabilities needs."""

    task: ClassVar[TaskName] = "classification"

    truth: Truth
    proba: Floats
    target: Classes

    @classmethod
    def of(
        cls, truth: Truth, proba: Floats, threshold: float | None, target: Classes, stakes: Stakes
    ) -> Self:
        return cls(truth, proba, target)

    @property
    def candidates(self) -> tuple[int, ...]:
        return self.proba.shape[:-2]

    def one_against_rest(self, measure: Callable[[Mask, Floats, Floats | None], float]) -> Floats:
        """The measure of the positive class, or its macro average."""
        y, weights, positive = self.truth.y, self.truth.weights, self.target.positive
        flat = self.proba.reshape(-1, *self.proba.shape[-2:])
        values = [
            [measure(y == label, each[:, label], weights) for each in flat]
            for label in (np.unique(y) if positive is None else [positive])
        ]
        return np.reshape(np.mean(values, axis=0), self.candidates)


@dataclass(frozen=True)
class Decisions:
    """What a user's metric of labels needs: each row's own, since it may read other columns."""

    task: ClassVar[TaskName] = "classification"

    truth: Truth
    proba: Floats
    predicted: Ints
    target: Classes

    @classmethod
    def of(
        cls, truth: Truth, proba: Floats, threshold: float | None, target: Classes, stakes: Stakes
    ) -> Self:
        return cls(truth, proba, target.decide(proba, threshold), target)

    @property
    def candidates(self) -> tuple[int, ...]:
        return self.predicted.shape[:-1]

    @property
    def matrices(self) -> Floats:
        return confusion(self.truth, self.predicted, self.target.width)


class Counts:
    """What a metric of labels needs: each class's tallies, from confusion matrices."""

    task: ClassVar[TaskName] = "classification"

    def __init__(self, matrices: Ints | Floats, positive: int | None, stakes: Stakes) -> None:
        cells = np.asarray(matrices, dtype=float)
        self.positive, self.stakes = positive, stakes
        self.right: Floats = np.diagonal(cells, axis1=-2, axis2=-1)
        self.actual: Floats = cells.sum(axis=-1)
        self.called: Floats = cells.sum(axis=-2)
        self.total: Floats = self.actual.sum(axis=-1, keepdims=True)

    @classmethod
    def of(
        cls, truth: Truth, proba: Floats, threshold: float | None, target: Classes, stakes: Stakes
    ) -> Self:
        matrices = confusion(truth, target.decide(proba, threshold), target.width)
        return cls(matrices, target.positive, stakes)

    def macro(self, by_class: Floats) -> Floats:
        return _mean_where(by_class, self.actual + self.called > 0)

    def positive_or_macro(self, by_class: Floats) -> Floats:
        return self.macro(by_class) if self.positive is None else by_class[..., self.positive]


def confusion(truth: Truth, predicted: Ints, classes: int) -> Floats:
    """Rows, or their weights."""
    cells = (truth.y * classes + predicted).reshape(-1, len(truth))
    counts = [np.bincount(each, truth.weights, classes**2) for each in cells]
    return np.reshape(counts, (*predicted.shape[:-1], classes, classes)).astype(float)


class _Ordered:
    """Scores in rising order, with how many rows, or how much weight, lie below any other."""

    def __init__(self, scores: Floats, weights: Floats | None, among: Mask | slice) -> None:
        self.scores, self.weights = np.sort(scores[among]), None
        self._running: Floats = np.arange(self.scores.size + 1.0)
        if weights is not None:
            self.weights = weights[among][np.argsort(scores[among])]
            self._running = np.concatenate([[0], np.cumsum(self.weights)])
        self.total = float(self._running[-1])

    def below(self, cuts: Floats) -> Floats:
        return self._running[self.scores.searchsorted(cuts, "left")]

    def up_to(self, cuts: Floats) -> Floats:
        return self._running[self.scores.searchsorted(cuts, "right")]


def confusion_by_threshold(
    truth: Truth, proba: Floats, thresholds: Floats, positive: int
) -> Floats:
    """One confusion matrix a threshold, from one sort of each class."""
    matrices = np.empty((len(thresholds), 2, 2))
    for label in (0, 1):
        own = _Ordered(proba[:, positive], truth.weights, truth.y == label)
        matrices[:, label, 1 - positive] = below = own.below(thresholds)
        matrices[:, label, positive] = own.total - below
    return matrices


def _ratio(top: Floats, bottom: Floats) -> Floats:
    zeros = np.zeros(np.broadcast(top, bottom).shape)
    return np.asarray(np.divide(top, bottom, out=zeros, where=bottom > 0))


def _mean_where(values: Floats, counted: Mask) -> Floats:
    return np.asarray((values * counted).sum(axis=-1) / counted.sum(axis=-1))


def _auc(is_member: Mask, scores: Floats, weights: Floats | None) -> float:
    own, others = _Ordered(scores, weights, is_member), _Ordered(scores, weights, ~is_member)
    doubled_wins = others.below(own.scores) + others.up_to(own.scores)
    total = doubled_wins.sum() if own.weights is None else doubled_wins @ own.weights
    return float(total / (2 * own.total * others.total))


def _average_precision(is_member: Mask, scores: Floats, weights: Floats | None) -> float:
    own, every = _Ordered(scores, weights, is_member), _Ordered(scores, weights, slice(None))
    precisions = (own.total - own.below(own.scores)) / (every.total - every.below(own.scores))
    return float(np.average(precisions, weights=own.weights))


def auc(given: Probabilities) -> Floats:
    return given.one_against_rest(_auc)


def average_precision(given: Probabilities) -> Floats:
    return given.one_against_rest(_average_precision)


def log_loss(given: Probabilities) -> Floats:
    truth, tiny = given.truth, np.finfo(float).eps
    of_truth = given.proba[..., np.arange(len(truth)), truth.y]
    return -truth.mean(np.log(of_truth.clip(tiny, 1 - tiny)))


def brier(given: Probabilities) -> Floats:
    """Of one class where there are two, and summed over them where there are more."""
    squares = np.square(given.proba - given.target.ideal_outputs(given.truth.y)).sum(axis=-1)
    return given.truth.mean(squares if given.target.positive is None else squares / 2)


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
