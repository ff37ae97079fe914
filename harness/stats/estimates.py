"""A mean over folds, and how far from the truth it may be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from harness.base.arrays import Floats, Ints

ALPHA = 0.05
# Every scored row also trained the other folds' models, which a jackknife of predictions cannot
# see. In theory that doubles the variance where pairs of rows decide, and adds more for trees.
# benchmarks/verdicts.py checks both factors against known truths.
ROW_INFLATION = 2.25
FOLD_INFLATION = 1.5


@dataclass(frozen=True)
class Estimate:
    """A score, or a gap between two, by fold. `deviations` are each fold's jackknife, scaled so
    that their squares add up to its variance."""

    values: Floats
    deviations: Sequence[Floats]
    resolution: float
    repeats: int

    @classmethod
    def of(cls, folds: pd.DataFrame) -> Self:
        """From one family's `repeat`, `score`, `jackknife` and `resolution` in each fold."""
        repeats = folds["repeat"].nunique()
        return cls(
            folds["score"].to_numpy(),
            [_deviations(np.asarray(scores, dtype=float)) for scores in folds["jackknife"]],
            folds["resolution"].mean() * repeats / len(folds),
            repeats,
        )

    def __sub__(self, other: Self) -> Self:
        paired = zip(self.deviations, other.deviations, strict=True)
        gaps = [ours - theirs for ours, theirs in paired]
        return type(self)(self.values - other.values, gaps, self.resolution, self.repeats)

    def only(self, folds: Ints) -> Self:
        deviations = [self.deviations[fold] for fold in folds]
        return type(self)(self.values[folds], deviations, self.resolution, self.repeats)

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def folds(self) -> float:
        """In one repeat. Repeats score the same rows again, so they are no further evidence."""
        return len(self.values) / self.repeats

    @property
    def noise(self) -> Floats:
        """Every deviation seen. Two estimates' noises are correlated as their errors are."""
        return np.concatenate([*self.deviations, self.values - self.mean])

    @cached_property
    def _variance_and_freedom(self) -> tuple[float, float]:
        """What the rows explain, or the spread over folds where that is clearly more."""
        usable = [each for each in self.deviations if each.size > 1]
        if len(self.values) == 1 and not usable:
            return math.inf, 1
        between = self.values.var(ddof=1) if len(self.values) > 1 else 0.0
        fold_freedom = max(self.folds - 1, 1)
        if not usable:
            return ROW_INFLATION * between, fold_freedom
        within = ROW_INFLATION * float(np.mean([each @ each for each in usable]))
        row_freedom = max(sum(each.size - 1 for each in usable) / self.repeats, 1)
        if FOLD_INFLATION * between <= within:
            return within, row_freedom
        share = within / (FOLD_INFLATION * between)
        satterthwaite = 1 / (share**2 / row_freedom + (1 - share) ** 2 / fold_freedom)
        return FOLD_INFLATION * between, satterthwaite

    @property
    def se(self) -> float:
        return math.sqrt(self._variance_and_freedom[0] / self.folds)

    @property
    def freedom(self) -> float:
        return self._variance_and_freedom[1]

    def quantile(self, chances: float = 1) -> float:
        """Standard errors to each end of a 95% interval, for the luckiest of so many chances."""
        level = max(1 - ALPHA / 2, (1 - ALPHA) ** (1 / chances))
        return float(stdtrit(self.freedom, level))

    def interval(self, bounds: tuple[float, float], chances: float = 1) -> tuple[float, float]:
        """Wilson's interval, for any metric: near a bound, it leans away by a few mistakes."""
        lowest, highest = bounds
        lean = 1 - 2 * (self.mean - lowest) / (highest - lowest) if math.isfinite(lowest) else 0
        quantile = self.quantile(chances)
        shift = lean * self.resolution * quantile**2 / 2
        reach = math.hypot(shift, quantile * self.se)
        return max(self.mean + shift - reach, lowest), min(self.mean + shift + reach, highest)


def _deviations(jackknife: Floats) -> Floats:
    count = jackknife.size
    return (jackknife - jackknife.mean()) * math.sqrt(1 - 1 / count) if count else jackknife
