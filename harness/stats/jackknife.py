"""How much a fold's score owes to the luck of its rows, found by calling the metric alone."""

import math
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import TypedDict

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints, Ys
from harness.base.blame import FamilyFault
from harness.tasks.objective import Objective
from harness.tasks.truth import Truth

BLOCKS = 40  # over the folds of one repeat
BLOCKS_IF_LARGE = 20
LARGE = 100_000  # scored rows in a repeat
DOUBT = 0.1  # ideal outputs are softened by this, so that being wrong has a finite price
STRETCH = 2  # times the worst error seen in a quantity, since a long tail has worse in store


class Luck(TypedDict):
    """`jackknife` has the score without each block; `resolution` is what one mistake costs."""

    jackknife: list[float]
    resolution: float


class Jackknife:
    """The rows of one of `folds` folds, cut into blocks that are the same for every family.

    Rows with equal `units` share a block. With `times`, a block is a stretch of time. Give each
    fold its own `seed`, or in a table sorted by class they would all repeat one fold's blocks.

    A subject can be wrong as a whole. If the units `are_stretches`, they were cut to fill the
    folds and not found in the data, so they are cut anew, and one mistake is one row.
    """

    def __init__(
        self,
        objective: Objective,
        truth: Truth,
        folds: int,
        units: Ints | None = None,
        times: Ints | Floats | None = None,
        seed: int = 0,
        are_stretches: bool = False,
    ) -> None:
        self.objective, self.truth, y = objective, truth, truth.y
        places = _places(y.size, units, times, seed)
        total = BLOCKS_IF_LARGE if y.size * folds > LARGE else BLOCKS
        count = min(max(math.ceil(total / folds), 2), places.max() + 1)
        blocks = places * count // (places.max() + 1)
        if are_stretches and units is not None:
            classes = y if objective.target.has_whole_mistakes else np.zeros(y.size)
            blocks, places = _even_runs(units, classes, max(count, 2)), np.arange(y.size)
            count = blocks.max() + 1
        rests = [np.flatnonzero(blocks != block) for block in range(count) if count > 1]
        self._rests = [rest for rest in rests if self._can_score(rest)]
        self.hangs_on_one_block = len(self._rests) < count  # as AUC does on a lone positive
        self._slips = _slips(objective.target.strata(y), places if count > 1 else np.arange(y.size))
        ideal = objective.target.ideal_outputs(y)
        softened = (1 - DOUBT) * ideal + DOUBT * ideal.mean(axis=0)
        self._resolution = self._cost_of_a_mistake(softened, None) or 1 / (places.max() + 1)

    def _can_score(self, rest: Ints) -> bool:
        is_varied, y = self.objective.target.can_score, self.truth.y
        if is_varied(y[rest]) or not is_varied(y):
            return True
        return has_meaning(self.objective, self.truth[rest], self.truth)

    def luck(self, outputs: Floats, threshold: float | None) -> Luck:
        scores = [
            float(self.objective.score(self.truth[rest], outputs.take(rest, axis=0), threshold))
            for rest in self._rests
        ]
        resolution = self._resolution
        if math.inf in map(abs, self.objective.metric.bounds):  # a surer model has more to lose
            least = resolution if self.objective.target.has_whole_mistakes else 0
            resolution = max(least, self._cost_of_a_mistake(outputs, threshold))
        return {"jackknife": scores, "resolution": resolution}

    def _cost_of_a_mistake(self, outputs: Floats, threshold: float | None) -> float:
        """How far the score moves if one unit is as wrong as this model gets."""
        scores = [
            self.objective.score(*self._spoiled(outputs, rows), threshold) for rows in self._slips
        ]
        unspoiled = self.objective.score(self.truth, outputs, threshold)
        return float(np.abs(np.subtract(scores, unspoiled)).max())

    def _spoiled(self, outputs: Floats, rows: Ints) -> tuple[Truth, Floats]:
        target, y = self.objective.target, self.truth.y
        wrong = target.mistaken(y, outputs, rows)
        if target.has_whole_mistakes:
            spoiled = outputs.copy()
            spoiled[rows] = wrong
            return self.truth, spoiled
        # An outlier is an actual value, which adds to the variance too. A high one suits any
        # metric, also one that takes logarithms.
        outlying = y.astype(float)
        outlying[rows] = outputs[rows, 0] + STRETCH * np.abs(wrong[:, 0] - y[rows])
        return replace(self.truth, y=outlying), outputs


def has_meaning(objective: Objective, part: Truth, whole: Truth) -> bool:
    """Whether a flawless model would score as such on a part: with one class, AUC does not."""
    ideal = objective.target.ideal_outputs
    own = overall = np.array(np.nan)
    with warnings.catch_warnings(action="ignore"), suppress(FamilyFault):
        own, overall = (objective.score(truth, ideal(truth.y)) for truth in (part, whole))
    return bool(np.isfinite(own) if objective.metric.has_units else np.isclose(own, overall))


def _slips(strata: Ints, places: Ints) -> list[Ints]:
    """The rows of one unit of the rarest kind, and of one of the commonest."""
    kinds, sizes = np.unique(strata, return_counts=True)
    by_size = kinds[np.argsort(sizes, kind="stable")]
    firsts = [np.argmax(strata == kind) for kind in (by_size[0], by_size[-1])]
    return [np.flatnonzero((places == places[row]) & (strata == strata[row])) for row in firsts]


def _places(rows: int, units: Ints | None, times: Ints | Floats | None, seed: int) -> Ints:
    """Each row's unit, numbered from 0: in order of time if there is one, else shuffled."""
    if times is not None:
        starts = times if units is None else pd.Series(times).groupby(units).transform("min")
        return np.asarray(pd.factorize(starts, sort=True)[0])
    codes = np.arange(rows) if units is None else pd.factorize(units)[0]
    return np.asarray(np.random.default_rng(seed).permutation(codes.max() + 1)[codes])


def _even_runs(stretches: Ints, classes: Ys, most: int) -> Ints:
    """Blocks that each hold a run of every class, about as long as its share of a stretch.

    A stretch itself may have two rows or be all of one class, and leaving it out would then show
    the luck of the cut and not that of the rows.
    """
    by_class = pd.Series(stretches).groupby(classes)
    count = int(np.clip(by_class.transform("nunique").median(), 2, most))
    ranks = by_class.rank(method="first") - 1
    return np.asarray(ranks * count // by_class.transform("size"), dtype=int)


def as_jackknife(bootstrap: Floats, units: int) -> list[float]:
    """Bootstrap scores of so many units, scaled to spread as a jackknife's do."""
    count = min(units, BLOCKS)
    return list(bootstrap[:count] * math.sqrt(count) / max(count - 1, 1))
