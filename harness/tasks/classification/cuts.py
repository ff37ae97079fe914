"""How good each decision threshold is, from tallies that can be added up over folds.

Tallies have the shape (..., rows, 2), and their first two rows are a confusion matrix.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from harness.base.arrays import Floats, Ints
from harness.tasks.classification import measures
from harness.tasks.classification.measures import Counts, Decisions, Stakes
from harness.tasks.classification.target import Classes
from harness.tasks.metric import AnyMetric
from harness.tasks.objective import TIE
from harness.tasks.truth import Truth

MOST_CALLS = 200  # of a user's metric, to settle one threshold


def _spread(count: int, reach: float) -> Floats:
    """Even in log-odds near one half, and far into the tails, where some models put theirs."""
    return np.concatenate([[0], 1 / (1 + np.exp(-np.sinh(np.linspace(-reach, reach, count))))])


@dataclass(frozen=True)
class Cuts(ABC):
    metric: AnyMetric
    target: Classes
    min_recall: float | None

    searched: ClassVar[Floats]  # the thresholds at which trials are compared

    def tallies(self, truth: Truth, proba: Floats, thresholds: Floats) -> Floats:
        assert self.target.positive is not None
        return measures.confusion_by_threshold(truth, proba, thresholds, self.target.positive)

    @abstractmethod
    def merit(self, tallies: Floats) -> Floats:
        """Higher is better."""

    def affordable(self, thresholds: Floats) -> Floats:
        return thresholds

    def allowed_merit(self, tallies: Floats) -> Floats:
        if self.min_recall is None:
            return self.merit(tallies)
        recall = measures.recall(Counts(tallies[..., :2, :], self.target.positive, Stakes()))
        return np.where(recall >= self.min_recall, self.merit(tallies), -np.inf)

    def best(self, tallies: Floats, thresholds: Floats) -> Ints:
        """The position of the best; of equals, the nearest to one half."""
        merit = self.allowed_merit(tallies)
        top = merit.max(axis=-1, keepdims=True)
        is_best = merit >= top - TIE * np.maximum(np.abs(top), 1)
        return np.asarray(np.where(is_best, np.abs(thresholds - 0.5), np.inf).argmin(axis=-1))


@dataclass(frozen=True)
class CountCuts(Cuts):
    stakes: Stakes

    searched: ClassVar[Floats] = _spread(65, 4)

    def merit(self, tallies: Floats) -> Floats:
        counts = Counts(tallies, self.target.positive, self.stakes)
        return self.metric.sign * self.metric.compute(counts)


class RowCuts(Cuts):
    """For a user's metric, each call of which takes a while. A third row adds up its values."""

    searched: ClassVar[Floats] = _spread(13, 2.2)

    def tallies(self, truth: Truth, proba: Floats, thresholds: Floats) -> Floats:
        matrices = super().tallies(truth, proba, thresholds)
        _, firsts, same = np.unique(matrices, True, True, axis=0)  # equal cuts are judged once
        called = np.array([self.target.decide(proba, each) for each in thresholds[firsts]])
        probas = np.broadcast_to(proba, (len(called), *proba.shape))
        merits = self.metric.sign * self.metric.compute(
            Decisions(truth, probas, called, self.target)
        )
        is_defined = np.isfinite(merits)
        if is_defined.any():  # as a ratio is not where nothing is called positive
            merits = np.where(is_defined, merits, merits[is_defined].min())
        sums = np.column_stack([merits[same.ravel()], np.ones(len(thresholds))])
        return np.concatenate([matrices, sums[:, None]], axis=1)

    def merit(self, tallies: Floats) -> Floats:
        return np.asarray(tallies[..., 2, 0] / tallies[..., 2, 1])

    def affordable(self, thresholds: Floats) -> Floats:
        """Some spread over the rows, and more among the highest, where a rare class's cut is."""
        if thresholds.size <= MOST_CALLS:
            return thresholds
        from_top = np.geomspace(1, thresholds.size, MOST_CALLS // 2).astype(int)
        evenly = np.linspace(1, thresholds.size, MOST_CALLS // 2).astype(int)
        return np.asarray(thresholds[-np.union1d(from_top, evenly)])
