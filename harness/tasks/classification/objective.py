"""What a search maximises, including the choice of a decision threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from harness.base.arrays import Floats, Ints
from harness.config.options import Settings
from harness.errors import SettingsError
from harness.tasks.classification import measures
from harness.tasks.classification.measures import Counts, Probabilities, Stakes
from harness.tasks.classification.target import Target
from harness.tasks.metrics import METRICS, AnyMetric, metric_named

# Even in log-odds near one half, and far into the tails, where some models put their probabilities.
SEARCH_THRESHOLDS = np.concatenate([[0], 1 / (1 + np.exp(-np.sinh(np.linspace(-4, 4, 65))))])
TIE = 1e-12
SMALLEST_GAINS = np.array([2e-3, 2e-4])  # in log loss and in AUC, for a sweep to go on

# What one scored fold says of each candidate: a value, or counts at every threshold.
Evidence: TypeAlias = Floats | Ints


@dataclass(frozen=True)
class Objective:
    metric: AnyMetric
    target: Target
    stakes: Stakes = field(default_factory=Stakes)
    threshold: float | None = None
    min_recall: float | None = None
    calibrate: bool = False

    @classmethod
    def of(cls, settings: Settings, target: Target) -> "Objective":
        metric = metric_named(settings.metric)
        is_cut_given = bool(settings.threshold or settings.min_recall)
        if metric.needs_recall and not is_cut_given:
            raise SettingsError(
                f"{metric.name} is highest when almost nothing is called positive. "
                "Add --min-recall or --threshold."
            )
        if (is_cut_given or metric.is_binary) and target.positive is None:
            raise SettingsError(
                "Thresholds, a floor on recall and costs need two classes, "
                f"but {target.column!r} has {len(target.classes)}."
            )
        if "cost_fp" not in metric.options and (settings.cost_fp, settings.cost_fn) != (1, 1):
            raise SettingsError("Costs count only under --metric cost. Add that, or remove them.")
        stakes = Stakes(settings.beta, settings.cost_fp, settings.cost_fn)
        return cls(
            metric, target, stakes, settings.threshold, settings.min_recall, settings.calibrate
        )

    @property
    def sign(self) -> int:
        return self.metric.sign

    @property
    def identity(self) -> tuple[object, ...]:
        """All that the evidence of a fit depends on."""
        return self.metric.name, self.target.positive, vars(self.stakes), self.threshold

    def score(
        self,
        y: Ints,
        outputs: Floats,
        threshold: float | None = None,
        metric: AnyMetric | None = None,
    ) -> Floats:
        """The metric, or another, of outputs shaped (..., rows, classes)."""
        metric = metric or self.metric
        return metric.compute(metric.needs.of(y, outputs, threshold, self.target, self.stakes))

    def score_counts(self, matrices: Ints | Floats, metric: AnyMetric | None = None) -> Floats:
        """A metric of labels, from confusion matrices."""
        return (metric or self.metric).compute(Counts(matrices, self.target.positive, self.stakes))

    @property
    def searches_threshold(self) -> bool:
        """Whether a trial's value depends on a threshold that is still to be chosen."""
        is_open = self.target.positive is not None and self.threshold is None
        return is_open and self.metric.needs is Counts

    @property
    def tunes_threshold(self) -> bool:
        return self.searches_threshold or self.min_recall is not None

    def evidence(self, y: Ints, outputs: Floats) -> Evidence:
        if self.searches_threshold:
            return np.array([self._by_threshold(y, each, SEARCH_THRESHOLDS) for each in outputs])
        return self.sign * self.score(y, outputs, self.threshold)

    def values(self, evidence: Sequence[Evidence]) -> Floats:
        """Each candidate's mean value over some folds, higher being better."""
        return np.asarray(self.by_fold(evidence).mean(axis=0))

    def by_fold(self, evidence: Sequence[Evidence]) -> Floats:
        """A row of values a fold.

        Each fold is scored at the threshold that is best on the others, since its own best
        threshold would flatter it.
        """
        shortest = min(map(len, evidence))  # a fold may be too small for the last candidates
        folds: NDArray[Any] = np.array([each[:shortest] for each in evidence])
        if not self.searches_threshold:
            return folds
        others = folds.sum(axis=0) - folds if len(folds) > 1 else folds
        best = self._best_position(others, SEARCH_THRESHOLDS)
        matrices = np.take_along_axis(folds, best[..., None, None, None], axis=2)[:, :, 0]
        return self.sign * self.score_counts(matrices)

    def progress(self, y: Ints, outputs: Floats) -> Floats:
        """Smooth measures for stopping a sweep, since metrics of labels stall by chance."""
        given = Probabilities(y, outputs, self.target.positive)
        return np.array([-measures.log_loss(given), measures.auc(given)])

    def has_progressed(self, progress: Floats, best: Floats) -> bool:
        return bool((progress > best + SMALLEST_GAINS).any())

    def rough_threshold(self, evidence: Sequence[Evidence], candidate: int) -> float | None:
        """The threshold of a trial that is not refitted to settle it."""
        if not self.searches_threshold:
            return self.threshold
        pooled = np.sum([each[candidate] for each in evidence], axis=0)
        return float(SEARCH_THRESHOLDS[self._best_position(pooled, SEARCH_THRESHOLDS)])

    def settled_threshold(self, y: Ints, proba: Floats) -> float | None:
        """The best cut of pooled out-of-fold probabilities; of equals, the nearest to one half."""
        if not self.tunes_threshold:
            return self.threshold
        seen = np.unique(proba[:, self.target.positive])
        thresholds = np.concatenate([[0.5, seen[0] / 2], (seen[1:] + seen[:-1]) / 2])
        matrices = self._by_threshold(y, proba, thresholds)
        return float(thresholds[self._best_position(matrices, thresholds)])

    def _by_threshold(self, y: Ints, proba: Floats, thresholds: Floats) -> Ints:
        assert self.target.positive is not None
        return measures.confusion_by_threshold(y, proba, thresholds, self.target.positive)

    def merit(self, matrices: Ints | Floats) -> Floats:
        """How good each way of deciding is; one below the floor on recall is the worst."""
        metric = self.metric if self.metric.needs is Counts else METRICS["specificity"]
        merit = metric.sign * self.score_counts(matrices, metric)
        if self.min_recall is None:
            return merit
        recall = self.score_counts(matrices, METRICS["recall"])
        return np.where(recall >= self.min_recall, merit, -np.inf)

    def _best_position(self, matrices: Ints, thresholds: Floats) -> Ints:
        merit = self.merit(matrices)
        is_best = merit >= merit.max(axis=-1, keepdims=True) - TIE
        return np.asarray(np.where(is_best, np.abs(thresholds - 0.5), np.inf).argmin(axis=-1))


def first_best(values: Floats) -> int:
    """The position of the highest value; of values equal but for rounding, the first."""
    return int(np.argmax(values >= np.max(values) - TIE))
