"""What a search maximises, including the choice of a decision threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from harness.base.arrays import Floats
from harness.config.options import Settings
from harness.errors import SettingsError
from harness.tasks.classification import measures
from harness.tasks.classification.cuts import CountCuts, Cuts, RowCuts
from harness.tasks.classification.measures import Counts, Decisions, Probabilities, Stakes
from harness.tasks.classification.target import Classes
from harness.tasks.metric import AnyMetric
from harness.tasks.metrics import METRICS
from harness.tasks.objective import Evidence, Objective
from harness.tasks.truth import Truth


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
        if metric.needs_recall and target.positive is not None and not is_cut_given:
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
        return is_open and self.metric.needs is not Probabilities

    @property
    def leaves_decisions(self) -> bool:
        is_set = self.threshold or self.min_recall or self.calibrate
        return self.metric.needs is not Probabilities and not is_set

    @property
    def tunes_threshold(self) -> bool:
        return self.searches_threshold or self.min_recall is not None

    @property
    def _cuts(self) -> Cuts:
        if self.metric.needs is Decisions:
            return RowCuts(self.metric, self.target, self.min_recall)
        metric = self.metric if self.metric.needs is Counts else METRICS["specificity"]
        return CountCuts(metric, self.target, self.min_recall, self.stakes)

    def evidence(self, truth: Truth, outputs: Floats) -> Evidence:
        if not self.searches_threshold:
            return self.sign * self.score(truth, outputs, self.threshold)
        cuts = self._cuts
        return np.array([cuts.tallies(truth, each, cuts.searched) for each in outputs])

    def by_fold(self, evidence: Sequence[Evidence]) -> Floats:
        """Each fold is scored at the threshold that suits the others: its own would flatter."""
        folds, cuts = super().by_fold(evidence), self._cuts
        if not self.searches_threshold:
            return folds
        others = folds.sum(axis=0) - folds if len(folds) > 1 else folds
        best = cuts.best(others, cuts.searched)
        return cuts.merit(np.take_along_axis(folds, best[..., None, None, None], axis=2)[:, :, 0])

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
        return float(self._cuts.searched[self._cuts.best(pooled, self._cuts.searched)])

    def settled_threshold(self, truth: Truth, proba: Floats) -> float | None:
        """The best cut of pooled out-of-fold probabilities; of equals, the nearest to one half."""
        if not self.tunes_threshold:
            return self.threshold
        seen, cuts = np.unique(proba[:, self.target.positive]), self._cuts
        between = (seen[1:] + seen[:-1]) / 2
        thresholds = np.r_[0.5, seen[0] / 2, cuts.affordable(between)]
        return float(thresholds[cuts.best(cuts.tallies(truth, proba, thresholds), thresholds)])

    def merit(self, matrices: Floats) -> Floats:
        """How good each confusion matrix is; one below the floor on recall is the worst."""
        return self._cuts.allowed_merit(matrices)
