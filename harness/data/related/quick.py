"""A quick model of each row's stratum, a vote among neighbours, and its score with an error."""

from dataclasses import dataclass

import numpy as np

from harness.base.arrays import Floats, Ints

CHANCE = 0.5


@dataclass(frozen=True)
class Score:
    """`parts` is each row's share of the score's error, so that two scores can be compared."""

    value: float
    parts: Floats

    def error_of_difference(self, other: Score) -> float:
        return float(np.linalg.norm(self.parts - other.parts))


def relevance(bins: Ints, y: Ints) -> float:
    """The share of the labels' impurity that a binned column removes, beyond chance."""
    kinds, sizes = int(y.max()) + 1, np.bincount(bins)
    counts = np.bincount(bins * kinds + y, minlength=sizes.size * kinds).reshape(-1, kinds)
    before = (np.bincount(y) ** 2).sum() / y.size
    after = ((counts**2).sum(axis=1) / sizes.clip(1)).sum()
    by_chance = (np.count_nonzero(sizes) - 1) / y.size
    return max(float((after - before) / (y.size - before) - by_chance), 0.0)


def votes(neighbours: Ints, weights: Floats, y: Ints) -> Floats:
    """Each stratum's lead over its usual share, so that votes can be added and none is neutral."""
    found = -weights.sum(axis=1, keepdims=True) * np.bincount(y) / y.size
    np.add.at(found, (np.arange(len(found))[:, None], y[neighbours]), weights)
    return np.asarray(found.round(9))


def score(outputs: Floats, y: Ints) -> Score:
    """Macro AUC, with DeLong's error."""
    areas, parts = [], np.zeros(y.size)
    for label in np.unique(y):
        is_own = y == label
        own, others = outputs[is_own, label], outputs[~is_own, label]
        wins, losses = _share_below(own, others), _share_below(others, own)
        parts[is_own] += (wins - wins.mean()) / own.size
        parts[~is_own] -= (losses - losses.mean()) / others.size
        areas.append(wins.mean())
    return Score(float(np.mean(areas)), parts / len(areas))


def _share_below(values: Floats, others: Floats) -> Floats:
    """Ties count as half."""
    ordered = np.sort(others)
    below = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    return np.asarray(below / (2 * others.size))


def correlation(outputs: Floats, bands: Ints) -> Score:
    """For a quantity: the rank-biserial correlation, averaged over the cuts between bands."""
    predicted = outputs @ np.arange(outputs.shape[1])
    sides = np.column_stack([-predicted, predicted])
    cuts = [score(sides, (bands > band).astype(int)) for band in np.unique(bands)[:-1]]
    parts = np.mean([cut.parts for cut in cuts], axis=0)
    return Score(2 * float(np.mean([cut.value for cut in cuts])) - 1, 2 * parts)
