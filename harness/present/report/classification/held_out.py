"""Each family's predictions for rows that it was neither tuned nor trained on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness.base.arrays import Floats, Ints, Mask
from harness.stats.digits import Digits
from harness.store.scored import ScoredFold
from harness.store.stored import StoredRun
from harness.tasks.classification import measures
from harness.tasks.classification.objective import ClassObjective
from harness.tasks.classification.target import Classes
from harness.tasks.truth import Truth

WHOLE_FROM = 1000  # a total weight, whose parts then need no decimals


def objective_of(run: StoredRun) -> ClassObjective:
    assert isinstance(run.objective, ClassObjective)
    return run.objective


@dataclass(frozen=True)
class HeldOut:
    """Some folds together."""

    target: Classes
    rows: Ints
    truth: Truth
    predicted: Ints
    proba: Floats

    @classmethod
    def of(cls, target: Classes, folds: list[ScoredFold], family: str) -> HeldOut:
        called = [target.decide(fold.outputs[family], fold.thresholds[family]) for fold in folds]
        return cls(
            target,
            np.concatenate([fold.rows for fold in folds]),
            Truth.joined([fold.truth for fold in folds]),
            np.concatenate(called),
            np.concatenate([fold.outputs[family] for fold in folds]),
        )

    @property
    def y(self) -> Ints:
        return self.truth.y

    @property
    def is_weighted(self) -> bool:
        return self.truth.weights is not None

    @cached_property
    def confusion(self) -> Floats:
        return measures.confusion(self.truth, self.predicted, self.target.width)

    def share(self, having: Mask, among: Mask) -> float:
        return float(self.truth[among].mean(having[among].astype(float))) if among.any() else np.nan

    def amount(self, value: float) -> str:
        """A count of rows, or their total weight."""
        total = float(self.confusion.sum())
        if self.is_weighted and total < WHOLE_FROM:
            return Digits.of([total]).score(value)
        return f"{value:z,.0f}"
