"""A mean over folds, and how far from the truth it may be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from harness.base.arrays import Floats, Ints
from harness.stats.inflation import UNINFORMED, Inflation

ALPHA = 0.05


@dataclass(frozen=True)
class Estimate:
    """A score, or a gap between two, in each fold.

    `deviations` are each fold's jackknife, scaled so that their squares add up to its variance.
    """

    values: Floats
    deviations: Sequence[Floats]
    resolution: float
    repeats: int
    inflation: Inflation = field(default_factory=Inflation)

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
        return replace(self, values=self.values - other.values, deviations=gaps)

    def only(self, folds: Ints) -> Self:
        deviations = [self.deviations[fold] for fold in folds]
        return replace(self, values=self.values[folds], deviations=deviations)

    @cached_property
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
    def within(self) -> float:
        """The variance of one fold's value that its rows explain; NaN if a fold is one unit."""
        variances = [each @ each for each in self.deviations if each.size > 1]
        return float(np.mean(variances)) if variances else math.nan

    @cached_property
    def between(self) -> float:
        """The variance seen over folds; NaN for one fold."""
        return float(self.values.var(ddof=1)) if len(self.values) > 1 else math.nan

    @cached_property
    def _variance_and_freedom(self) -> tuple[float, float]:
        """What the rows explain, or the spread over folds where that is clearly more."""
        fold_freedom = max(self.folds - 1, 1)
        if math.isnan(self.within):
            variance = math.inf if math.isnan(self.between) else UNINFORMED * self.between
            return variance, fold_freedom
        row_freedom = max(sum(each[1:].size for each in self.deviations) / self.repeats, 1)
        by_rows = self.inflation.by_rows(self.within)
        by_folds = self.inflation.of_folds * self.between
        if not by_folds > by_rows:
            return by_rows, row_freedom
        share = by_rows / by_folds
        satterthwaite = 1 / (share**2 / row_freedom + (1 - share) ** 2 / fold_freedom)
        return by_folds, satterthwaite

    @property
    def se(self) -> float:
        return math.sqrt(self._variance_and_freedom[0] / self.folds)

    @property
    def freedom(self) -> float:
        return self._variance_and_freedom[1]

    def quantile(self, chances: float = 1) -> float:
        """Standard errors to each end of a 95% interval, for the luckiest of so many chances."""
        return float(stdtrit(self.freedom, _level(chances)))

    def interval(self, bounds: tuple[float, float], chances: float = 1) -> tuple[float, float]:
        """Wilson's interval, for any metric: near a bound, it leans away by a few mistakes."""
        return self._leaning(bounds, self._slack(chances), self.quantile(chances) * self.se)

    def interval_of_few(self, bounds: tuple[float, float]) -> tuple[float, float]:
        """With Wilson's denominator too, by which two bounds rein in the spread of a few rows."""
        (lowest, highest), plain = bounds, self.quantile() * self.se
        room = (self.mean - lowest) * (highest - self.mean)
        if math.isinf(highest - lowest) or math.isinf(plain):
            return self.interval(bounds)
        slack = self._slack(1) / (1 + self._slack(1) / (highest - lowest))
        return self._leaning(
            bounds, slack, plain / math.sqrt(1 + plain**2 / room) if room > 0 else 0
        )

    def _slack(self, chances: float) -> float:
        """The cost of as many mistakes as could have gone unseen."""
        return self.resolution * float(ndtri(_level(chances))) ** 2

    def _leaning(
        self, bounds: tuple[float, float], slack: float, plain: float
    ) -> tuple[float, float]:
        lowest, highest = bounds
        lean: float = math.isfinite(lowest) - math.isfinite(highest)
        least = plain * 3 / 4  # the tail that it leans towards may not be there
        if math.isfinite(highest - lowest):
            lean, least = 1 - 2 * (self.mean - lowest) / (highest - lowest), plain / 2
        shift = lean * slack / 2
        reach = math.hypot(shift, plain)
        down, up = max(reach - shift, least), max(reach + shift, least)
        return max(self.mean - down, lowest), min(self.mean + up, highest)


def corrected_se(scores: Floats, test_share: float) -> float:
    """Nadeau and Bengio's standard error of fold scores, which a run stores beside each score."""
    return float(np.std(scores, ddof=1) * np.sqrt(1 / len(scores) + test_share))


def _level(chances: float) -> float:
    return max(1 - ALPHA / 2, math.pow(1 - ALPHA, 1 / chances))


def _deviations(jackknife: Floats) -> Floats:
    count = jackknife.size
    return (jackknife - jackknife.mean()) * math.sqrt(1 - 1 / count) if count else jackknife
