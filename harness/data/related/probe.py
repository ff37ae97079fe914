"""The one question: does a quick model score higher when it may learn from a row's relatives?

Rows are predicted from their nearest neighbours twice: without their relatives, and without as
many other rows of the same strata. For independent rows the two differ only by noise.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from harness.base.arrays import Floats, Ints, Mask
from harness.data.copies import firsts
from harness.data.related import quick
from harness.data.related.ruler import Ruler, nearest

# The larger sample costs ten times as much, so it is drawn only where the first leaves a doubt.
SCORED_ROWS = (600, 2400)
OTHER_ROWS = 1500
FEWEST_OF_A_STRATUM = 8
NEIGHBOURS = 20
LEAST_WEIGHT = 0.01
# How much flattery counts. The weaker the sign that rows are related, the more it takes.
MATERIAL = 0.01
CLEAR = 0.03
GLARING = 0.05


@dataclass(frozen=True)
class Relation:
    """Rows are related if their keys differ by at most `reach`.

    `is_feature` says that models can read the key, and `ignoring` names columns not to read.
    The rows hidden in their stead come from the same `sections`, such as those of a sorted file.
    A difference within `standard_errors` is taken for noise.
    """

    keys: Ints
    reach: int = 0
    is_feature: bool = False
    ignoring: Collection[str] = ()
    standard_errors: float = 3
    sections: Ints | None = None


@dataclass(frozen=True)
class Effect:
    """A quick model's score with and without relatives, and how far chance may part the two."""

    mixed: float
    apart: float
    noise: float
    is_correlation: bool = False

    @property
    def difference(self) -> float:
        chance = 0 if self.is_correlation else quick.CHANCE
        return self.mixed - max(self.apart, chance)

    @property
    def flattery(self) -> float:
        """The part of the difference that noise cannot explain."""
        return self.difference - self.noise

    def __str__(self) -> str:
        score = "rank correlation" if self.is_correlation else "AUC"
        return (
            f"a quick model's {score} is {self.mixed:.2f} with them to learn from "
            f"and {self.apart:.2f} without"
        )


@dataclass(frozen=True)
class Probe:
    """The folds as they stand keep `units` together and, with `periods`, train on the past."""

    ruler: Ruler
    y: Ints
    units: Sequence[Ints] = ()
    periods: Ints | None = None
    copies: Ints | None = None
    is_quantity: bool = False

    def ask(
        self,
        relation: Relation,
        margin: float,
        among: Ints | None = None,
        reaches: Sequence[int] = (),
    ) -> Effect | None:
        """The effect, if it flatters by more than `margin`.

        `among` limits the rows that are scored. Of several `reaches`, the most flattering counts.
        """
        rows = self._scorable(among)
        for count in SCORED_ROWS:
            effects = list(self._effects(relation, reaches or [relation.reach], rows, count))
            if flattering := [each for each in effects if each.flattery > margin]:
                return max(flattering, key=lambda each: each.flattery)
            if rows.size <= count or all(each.difference <= margin for each in effects):
                break
        return None

    def _effects(
        self, relation: Relation, reaches: Sequence[int], rows: Ints, count: int
    ) -> Iterator[Effect]:
        """The effect on `count` of the rows at each reach. The reaches share most of the work."""
        random = np.random.default_rng(0)
        scored = self._drawn(rows, count, random)
        if np.unique(self.y[scored]).size < 2:
            return
        pool = self._pool(scored, count, relation.keys, random)
        keys = relation.keys.astype(np.int32)
        gaps, unseen = np.abs(keys[scored, None] - keys[pool]), self._unseen(scored, pool)
        sections = 0 if relation.sections is None else relation.sections[pool]
        moved = _shuffled_within(self.y[pool] + sections * (self.y.max() + 1), random)
        views = [self._distances(scored, pool, relation.ignoring)]
        if relation.is_feature:  # one time is like the next, but one subject is not
            views.append(np.asarray(gaps if relation.reach else np.where(gaps == 0, 0, np.inf)))
        views = [view.astype(np.float32) for view in views]
        for reach in reaches:
            related = gaps <= reach
            stand_ins = (related & ~unseen)[:, moved]
            mixed, apart = (
                self._best(views, hidden | unseen, scored, pool) for hidden in (stand_ins, related)
            )
            noise = relation.standard_errors * mixed.error_of_difference(apart)
            yield Effect(mixed.value, apart.value, noise, self.is_quantity)

    def _scorable(self, among: Ints | None) -> Ints:
        rows = np.arange(self.y.size) if among is None else among
        if self.copies is not None:  # a copy is no further evidence
            rows = rows[firsts(self.copies[rows])]
        if self.periods is not None:
            rows = rows[self.periods[rows] > 0]
        strata = self.y[rows]
        sizes = np.bincount(strata)[strata]
        # The score of a few stray rows has an error that they are too few to show.
        return np.sort(rows[sizes >= min(FEWEST_OF_A_STRATUM, int(sizes.max(initial=0)))])

    def _drawn(self, rows: Ints, count: int, random: np.random.Generator) -> Ints:
        """Strata are drawn about equally, since the rarest decides a score's noise."""
        if rows.size <= count:
            return rows
        luck = random.random(rows.size) * np.bincount(self.y)[self.y[rows]]
        return np.sort(rows[np.argpartition(luck, count)[:count]])

    def _pool(self, scored: Ints, count: int, keys: Ints, random: np.random.Generator) -> Ints:
        """The rows to learn from: each scored row's closest relatives, and others at random."""
        everything = np.arange(keys.size)
        if keys.size <= OTHER_ROWS + 2 * count:
            return everything
        order = np.argsort(keys, kind="stable")
        places = np.flatnonzero(np.isin(order, scored))
        beside = order[(places[:, None] + np.array([-1, 0, 1])).clip(0, keys.size - 1)]
        return np.union1d(beside, self._drawn(everything, OTHER_ROWS, random))

    def _unseen(self, scored: Ints, pool: Ints) -> Mask:
        """The rows that the folds as they stand would not train on."""
        unseen: Mask = scored[:, None] == pool
        for units in self.units:
            unseen |= units[scored, None] == units[pool]
        if self.periods is not None:
            unseen |= self.periods[scored, None] <= self.periods[pool]
        return unseen

    def _distances(self, scored: Ints, pool: Ints, ignoring: Collection[str]) -> Floats:
        """Columns count by their bearing on the label, so that noise does not drown the rest."""
        points = self.ruler.points(pool)
        weights = np.array([quick.relevance(bins, self.y[pool]) for bins in points.binned().T])
        is_ignored = np.array([name in ignoring for name in self.ruler.names], dtype=bool)
        weights = np.where(is_ignored, 0, weights + LEAST_WEIGHT)
        return points.distances(np.searchsorted(pool, scored), weights)

    def _best(self, views: list[Floats], hidden: Mask, scored: Ints, pool: Ints) -> quick.Score:
        """Of a vote in each view, and of their sum."""
        votes = []
        for distances in views:
            rows, found = nearest(np.where(hidden, np.float32(np.inf), distances), NEIGHBOURS)
            weights = np.isfinite(found) / np.arange(1, rows.shape[1] + 1)
            votes.append(quick.votes(rows, weights, self.y[pool]))
        score = quick.correlation if self.is_quantity else quick.score
        if len(votes) > 1:
            votes.append(votes[0] + votes[1])
        scores = (score(each, self.y[scored]) for each in votes)
        return max(scores, key=lambda score: score.value)


def _shuffled_within(strata: Ints, random: np.random.Generator) -> Ints:
    moved = np.empty(strata.size, dtype=int)
    moved[np.argsort(strata, kind="stable")] = np.lexsort((random.random(strata.size), strata))
    return moved
