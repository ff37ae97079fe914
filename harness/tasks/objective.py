"""What a search maximises."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from harness.base.arrays import Floats
from harness.tasks.metric import AnyMetric
from harness.tasks.target import Target
from harness.tasks.truth import Truth

TIE = 1e-12

# What one scored fold says of each candidate: a value, or counts at every threshold.
type Evidence = NDArray[Any]


@dataclass(frozen=True)
class Objective(ABC):
    metric: AnyMetric
    target: Target

    smallest_gains: ClassVar[Floats]  # in `progress`, for a sweep to go on

    @property
    def sign(self) -> int:
        return self.metric.sign

    @property
    def identity(self) -> tuple[object, ...]:
        """All that the evidence of a fit depends on."""
        return self.metric.name, self.metric.code

    @abstractmethod
    def score(
        self,
        truth: Truth,
        outputs: Floats,
        threshold: float | None = None,
        metric: AnyMetric | None = None,
    ) -> Floats:
        """The metric, or another, of outputs shaped (..., rows, width)."""

    @abstractmethod
    def progress(self, truth: Truth, outputs: Floats) -> Floats:
        """Smooth measures for stopping a sweep, since the metric itself may stall by chance."""

    def has_progressed(self, progress: Floats, best: Floats) -> bool:
        return bool((progress > best + self.smallest_gains).any())

    def decided(self, outputs: Floats, threshold: float | None) -> Floats:
        """Outputs that score as these do at their threshold, but need none."""
        return outputs

    @property
    def tunes_threshold(self) -> bool:
        return False

    @property
    def leaves_decisions(self) -> bool:
        """Whether the score rests on labels that no option has a say in."""
        return False

    def evidence(self, truth: Truth, outputs: Floats) -> Evidence:
        return self.sign * self.score(truth, outputs)

    def values(self, evidence: Sequence[Evidence]) -> Floats:
        """Each candidate's mean value over some folds, higher being better."""
        return np.asarray(self.by_fold(evidence).mean(axis=0))

    def by_fold(self, evidence: Sequence[Evidence]) -> Floats:
        """A row of values a fold."""
        shortest = min(map(len, evidence))  # a fold may be too small for the last candidates
        return np.array([each[:shortest] for each in evidence])


def rounding(value: float) -> float:
    """How far rounding alone may move a value, in whatever units."""
    return TIE * abs(value)


def first_best(values: Floats) -> int:
    """The position of the highest value; of values equal but for rounding, the first."""
    best = float(np.max(values))
    return int(np.argmax(values >= best - rounding(best)))
