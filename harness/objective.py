"""What a study maximises, including the choice of a decision threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.data.labels import Target
from harness.errors import SettingsError
from harness.metrics import FROM_PROBABILITIES, LOWER_IS_BETTER, Metrics
from harness.settings import Settings

# Even in log-odds near one half, and far into the tails, where Naive Bayes puts its probabilities.
SEARCH_THRESHOLDS = np.concatenate([[0], 1 / (1 + np.exp(-np.sinh(np.linspace(-4, 4, 65))))])
TIE = 1e-12


@dataclass(frozen=True)
class Objective:
    name: str
    metrics: Metrics
    threshold: float | None = None
    min_recall: float | None = None

    @classmethod
    def of(cls, settings: Settings, target: Target) -> "Objective":
        needs_two = settings.threshold or settings.min_recall or settings.metric == "cost"
        if needs_two and target.positive is None:
            raise SettingsError(
                "Thresholds, a floor on recall and costs need two classes, "
                f"but {target.column!r} has {len(target.classes)}."
            )
        if settings.metric != "cost" and (settings.cost_fp, settings.cost_fn) != (1, 1):
            raise SettingsError("Costs count only under --metric cost. Add that, or remove them.")
        metrics = Metrics(
            len(target.classes), target.positive, settings.beta, settings.cost_fp, settings.cost_fn
        )
        return cls(settings.metric, metrics, settings.threshold, settings.min_recall)

    @property
    def sign(self) -> int:
        return -1 if self.name in LOWER_IS_BETTER else 1

    @property
    def searches_threshold(self) -> bool:
        """Whether a trial's value depends on a threshold that is still to be chosen."""
        is_open = self.metrics.positive is not None and self.threshold is None
        return is_open and self.name not in FROM_PROBABILITIES

    @property
    def tunes_threshold(self) -> bool:
        return self.searches_threshold or self.min_recall is not None

    def evidence(self, y: Any, proba: Any) -> Any:
        """What one scored fold says of each candidate: a value, or counts at every threshold."""
        if self.searches_threshold:
            by_threshold = self.metrics.confusion_by_threshold
            return np.array([by_threshold(y, each, SEARCH_THRESHOLDS) for each in proba])
        return self.sign * self.metrics.score(self.name, y, proba, self.threshold)

    def values(self, evidence: Sequence[Any]) -> Any:
        """Each candidate's mean value over some folds, higher being better."""
        return self.by_fold(evidence).mean(axis=0)

    def by_fold(self, evidence: Sequence[Any]) -> Any:
        """A row of values a fold.

        Each fold is scored at the threshold that is best on the others, since its own best
        threshold would flatter it.
        """
        shortest = min(map(len, evidence))  # a fold may be too small for the last candidates
        folds = np.array([each[:shortest] for each in evidence])
        if not self.searches_threshold:
            return folds
        others = folds.sum(axis=0) - folds if len(folds) > 1 else folds
        best = self._best_position(others, SEARCH_THRESHOLDS)
        matrices = np.take_along_axis(folds, best[..., None, None, None], axis=2)[:, :, 0]
        return self.sign * self.metrics.of_confusion(self.name, matrices)

    def _best_position(self, matrices: Any, thresholds: Any) -> Any:
        name = self.name if self.searches_threshold else "specificity"
        merit = self.metrics.of_confusion(name, matrices) * (-1 if name == "cost" else 1)
        if self.min_recall is not None:
            recall = self.metrics.of_confusion("recall", matrices)
            merit = np.where(recall >= self.min_recall, merit, -np.inf)
        is_best = merit >= merit.max(axis=-1, keepdims=True) - TIE
        return np.where(is_best, np.abs(thresholds - 0.5), np.inf).argmin(axis=-1)

    def rough_threshold(self, evidence: Sequence[Any], candidate: int) -> float | None:
        """The threshold of a trial that is not refitted to settle it."""
        if not self.searches_threshold:
            return self.threshold
        pooled = sum(each[candidate] for each in evidence)
        return float(SEARCH_THRESHOLDS[self._best_position(pooled, SEARCH_THRESHOLDS)])

    def settled_threshold(self, y: Any, proba: Any) -> float | None:
        """The best cut of pooled out-of-fold probabilities; of equals, the nearest to one half."""
        if not self.tunes_threshold:
            return self.threshold
        seen = np.unique(proba[:, self.metrics.positive])
        thresholds = np.concatenate([[0.5, seen[0] / 2], (seen[1:] + seen[:-1]) / 2])
        matrices = self.metrics.confusion_by_threshold(y, proba, thresholds)
        return float(thresholds[self._best_position(matrices, thresholds)])


def first_best(values: Any) -> int:
    """The position of the highest value; of values equal but for rounding, the first."""
    return int(np.argmax(values >= np.max(values) - TIE))
