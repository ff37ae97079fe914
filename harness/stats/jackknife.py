"""How much a fold's score owes to the luck of its rows, found by calling the metric alone."""

import math
from typing import TypedDict

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints
from harness.tasks.classification.objective import Objective

BLOCKS = 40  # over the folds of one repeat
BLOCKS_IF_LARGE = 20
LARGE = 100_000  # scored rows in a repeat
DOUBT = 0.1  # ideal outputs are softened by this, so that being wrong has a finite price


class Luck(TypedDict):
    """`jackknife` has the score without each block; `resolution` is what one mistake costs."""

    jackknife: list[float]
    resolution: float


class Jackknife:
    """The rows of one of `folds` folds, cut into blocks that are the same for every family.

    Rows with equal `units` share a block. With `times`, a block is a stretch of time.
    """

    def __init__(
        self,
        objective: Objective,
        y: Ints,
        folds: int,
        units: Ints | None = None,
        times: Ints | Floats | None = None,
    ) -> None:
        self.objective, self.y = objective, y
        places = _places(y.size, units, times)
        total = BLOCKS_IF_LARGE if y.size * folds > LARGE else BLOCKS
        count = min(max(math.ceil(total / folds), 2), places.max() + 1)
        blocks = places * count // (places.max() + 1)
        self._rests = [np.flatnonzero(blocks != block) for block in range(count) if count > 1]
        if objective.target.can_score(y):
            self._rests = [rest for rest in self._rests if objective.target.can_score(y[rest])]
        self._resolution = self._cost_of_a_mistake(places if count > 1 else np.arange(y.size))

    def luck(self, outputs: Floats, threshold: float | None) -> Luck:
        scores = [
            float(self.objective.score(self.y[rest], outputs.take(rest, axis=0), threshold))
            for rest in self._rests
        ]
        return {"jackknife": scores, "resolution": self._resolution}

    def _cost_of_a_mistake(self, places: Ints) -> float:
        """What a flawless model loses if one unit is taken for a row of another kind."""
        target = self.objective.target
        ideal, strata = target.ideal_outputs(self.y), target.strata(self.y)
        ideal = (1 - DOUBT) * ideal + DOUBT * ideal.mean(axis=0)
        by_rarity = np.argsort(np.bincount(strata)[strata], kind="stable")
        rarest, commonest = by_rarity[0], by_rarity[-1]
        if strata[rarest] == strata[commonest]:
            commonest = np.argmax(strata != strata[rarest])
        flawless, costs = self.objective.score(self.y, ideal), []
        for row, other in ((rarest, commonest), (commonest, rarest)):
            spoiled = ideal.copy()
            spoiled[places == places[row]] = ideal[other]
            costs.append(abs(float(flawless - self.objective.score(self.y, spoiled))))
        if not any(costs):  # the metric needs both kinds, and there is only one
            return float(np.mean(places == places[rarest]))
        return max(costs)


def _places(rows: int, units: Ints | None, times: Ints | Floats | None) -> Ints:
    """Each row's unit, numbered from 0: in order of time if there is one, else shuffled."""
    if times is not None:
        starts = times if units is None else pd.Series(times).groupby(units).transform("min")
        return np.asarray(pd.factorize(starts, sort=True)[0])
    codes = np.arange(rows) if units is None else pd.factorize(units)[0]
    return np.asarray(np.random.default_rng(0).permutation(codes.max() + 1)[codes])


def as_jackknife(bootstrap: Floats, units: int) -> list[float]:
    """Bootstrap scores of so many units, scaled to spread as a jackknife's do."""
    count = min(units, BLOCKS)
    return list(bootstrap[:count] * math.sqrt(count) / max(count - 1, 1))
