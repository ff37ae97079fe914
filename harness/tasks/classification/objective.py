"""What a search maximises, including the choice of a decision threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from harness.base.arrays import Floats, Ints
from harness.config.options import Settings
from harness.errors import SettingsError
from harness.tasks.classification import measures
from harness.tasks.classification.measures import Counts, Probabilities, Stakes
from harness.tasks.classification.target import Classes
from harness.tasks.metric import AnyMetric
from harness.tasks.metrics import METRICS
from harness.tasks.objective import TIE, Evidence, Objective
from harness.tasks.truth import Truth

# Even in log-odds near one half, and far into the tails, where some models put their probabilities.
SEARCH_THRESHOLDS = np.concatenate([[0], 1 / (1 + np.exp(-np.sinh(np.linspace(-4, 4, 65))))])


@dataclass(frozen=True)
class ClassObjective(Objective):
    target: Classes
    stakes: Stakes = field(default_factory=Stakes)
    threshold: float | None = None
    min_recall: float | None = None
    calibrate: bool = False

    smallest_gains: ClassVar[Floats] = np.array([2e-3, 2e-4])  # in log loss and in AUC

    @classmethod
    def of(cls, settings: Settings, target: Classes, metric: AnyMetric) -> Self:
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
    def identity(self) -> tuple[object, ...]:
        return *super().identity, self.target.positive, vars(self.stakes), self.threshold

    def score(
        self,
        truth: Truth,
        outputs: Floats,
        threshold: float | None = None,
        metric: AnyMetric | None = None,
    ) -> Floats:
        metric = metric or self.metric
        return metric.compute(metric.needs.of(truth, outputs, threshold, self.target, self.stakes))

    def score_counts(self, matrices: Floats, metric: AnyMetric | None = None) -> Floats:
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

    def evidence(self, truth: Truth, outputs: Floats) -> Evidence:
        if self.searches_threshold:
            return np.array(
                [self._by_threshold(truth, each, SEARCH_THRESHOLDS) for each in outputs]
            )
        return self.sign * self.score(truth, outputs, self.threshold)

    def by_fold(self, evidence: Sequence[Evidence]) -> Floats:
        """Each fold is scored at the threshold that suits the others: its own would flatter."""
        folds = super().by_fold(evidence)
        if not self.searches_threshold:
            return folds
        others = folds.sum(axis=0) - folds if len(folds) > 1 else folds
        best = self._best_position(others, SEARCH_THRESHOLDS)
        matrices = np.take_along_axis(folds, best[..., None, None, None], axis=2)[:, :, 0]
        return self.sign * self.score_counts(matrices)

    def progress(self, truth: Truth, outputs: Floats) -> Floats:
        given = Probabilities(truth, outputs, self.target)
        return np.array([-measures.log_loss(given), measures.auc(given)])

    def decided(self, outputs: Floats, threshold: float | None) -> Floats:
        if self.metric.needs is Probabilities:
            return outputs
        return self.target.ideal_outputs(self.target.decide(outputs, threshold))

    def rough_threshold(self, evidence: Sequence[Evidence], candidate: int) -> float | None:
        """The threshold of a trial that is not refitted to settle it."""
        if not self.searches_threshold:
            return self.threshold
        pooled = np.sum([each[candidate] for each in evidence], axis=0)
        return float(SEARCH_THRESHOLDS[self._best_position(pooled, SEARCH_THRESHOLDS)])

    def settled_threshold(self, truth: Truth, proba: Floats) -> float | None:
        """The best cut of pooled out-of-fold probabilities; of equals, the nearest to one half."""
        if not self.tunes_threshold:
            return self.threshold
        seen = np.unique(proba[:, self.target.positive])
        thresholds = np.concatenate([[0.5, seen[0] / 2], (seen[1:] + seen[:-1]) / 2])
        matrices = self._by_threshold(truth, proba, thresholds)
        return float(thresholds[self._best_position(matrices, thresholds)])

    def _by_threshold(self, truth: Truth, proba: Floats, thresholds: Floats) -> Floats:
        assert self.target.positive is not None
        return measures.confusion_by_threshold(truth, proba, thresholds, self.target.positive)

    def merit(self, matrices: Floats) -> Floats:
        """How good each way of deciding is; one below the floor on recall is the worst."""
        metric = self.metric if self.metric.needs is Counts else METRICS["specificity"]
        merit = metric.sign * self.score_counts(matrices, metric)
        if self.min_recall is None:
            return merit
        recall = self.score_counts(matrices, METRICS["recall"])
        return np.where(recall >= self.min_recall, merit, -np.inf)

    def _best_position(self, matrices: Floats, thresholds: Floats) -> Ints:
        merit = self.merit(matrices)
        is_best = merit >= merit.max(axis=-1, keepdims=True) - TIE
        return np.asarray(np.where(is_best, np.abs(thresholds - 0.5), np.inf).argmin(axis=-1))
