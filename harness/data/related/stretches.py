"""Cut an order of related rows into stretches, each of which stays in one fold."""

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints
from harness.data.related.ruler import Ruler, nearest
from harness.data.splits.assign import in_units
from harness.data.splits.balance import counts_in, is_balanced

STRETCHES_A_FOLD = (2, 4, 8, 16, 32)
COMMON = 0.02  # of rows
CUTS_TRIED = 200
LINKS_A_ROW = 3
LOPSIDED = 0.8  # of the way from the table's mix to a single stratum
MOST_HALVINGS = 40
DEALS = 3
CHANCE = 4.5  # times the root of a count of links: three standard errors, as many are mutual
MOST_PARTED = 0.04  # of the links around a further cut, beyond chance


def stretches(ruler: Ruler, strata: Ints, folds: int, places: Ints) -> Ints:
    """Runs of about equal length, and shorter ones for balance. Rows of one place stay together."""
    rows = np.argsort(places, kind="stable")
    count = _fewest_stretches(strata[rows], folds)
    length = strata.size / count
    if length < 2:
        return places
    order = _Order(ruler, rows, strata[rows], slack=min(int(length / 2), CUTS_TRIED // 2))
    middles = (np.arange(1, count) * length).astype(int)
    cuts = [order.cleanest_cut(middle, order.slack) for middle in middles]
    return np.searchsorted(places[rows[order.balancing(cuts, folds)]], places, side="right")


class _Order:
    """A cut is the position of the row that it comes before."""

    def __init__(self, ruler: Ruler, rows: Ints, strata: Ints, slack: int) -> None:
        self.ruler, self.rows, self.strata, self.slack = ruler, rows, strata, slack

    def _links(self, positions: Ints) -> tuple[Ints, Floats]:
        """For each of these rows, its nearest few among them; and all their distances."""
        distances = self.ruler.points(self.rows[positions]).distances(np.arange(positions.size))
        np.fill_diagonal(distances, np.inf)
        return nearest(distances, LINKS_A_ROW)[0].T, distances

    def cleanest_cut(self, middle: int, within: int) -> int:
        """The one near `middle` that parts the fewest rows from their likes."""
        start, stop = max(middle - 2 * self.slack, 0), min(middle + 2 * self.slack, self.rows.size)
        own, (likes, distances) = np.arange(stop - start), self._links(np.arange(start, stop))
        tried = own[1:][np.abs(own[1:] + start - middle) < within]
        parted = ((own < tried[:, None, None]) != (likes < tried[:, None, None])).sum(axis=(1, 2))
        rates = parted / (tried * (own.size - tried))  # or the outermost would win by chance alone
        steps = distances[tried - 1, tried].round(8)  # so that equal ones tie on every processor
        return int(start + tried[np.lexsort((-steps, rates))[0]])

    def _parts_relatives(self, start: int, cut: int, stop: int) -> bool:
        """Whether rows have more likes across the cut than among others of their stratum."""
        near = np.arange(max(start, cut - CUTS_TRIED // 2), min(stop, cut + CUTS_TRIED // 2))
        others = np.flatnonzero(self.strata == np.bincount(self.strata[near]).argmax())
        others = others[(others < start) | (others >= stop)]
        others = others[:: 1 + others.size // CUTS_TRIED]
        likes = self._links(np.r_[near, others])[0][:, : near.size]
        is_before, is_other = near < cut, likes >= near.size
        crossing = np.sum(~is_other & (is_before != (likes < is_before.sum())))
        across = np.where(is_before, np.sum(~is_before), is_before.sum())
        by_chance = is_other.sum(axis=0) @ across / max(others.size, 1)
        return bool(crossing > by_chance + CHANCE * np.sqrt(by_chance) + MOST_PARTED * likes.size)

    def balancing(self, cuts: list[int], folds: int) -> Ints:
        """Where strata come in turn, halve stretches until the folds can get the table's mix.

        A cut that seems to go through a subject is not made, as a leak is worse than a poor mix.
        """
        ends, whole = np.unique([0, *cuts, self.rows.size]), set()
        if not self._comes_in_turn(_between(ends)):
            return ends[1:-1]
        for _ in range(MOST_HALVINGS):
            units = _between(ends)
            spans = [(ends[n], ends[n + 1]) for n in self._heaviest_first(units)]
            spans = [span for span in spans if span not in whole and span[1] - span[0] >= 4]
            if not spans or self._deals_evenly(units, folds):
                break
            start, stop = spans[0]
            cut = self.cleanest_cut((start + stop) // 2, min((stop - start) // 4 + 1, self.slack))
            if self._parts_relatives(start, cut, stop):
                whole.add((start, stop))
            else:
                ends = np.union1d(ends, [cut])
        return ends[1:-1]

    def _comes_in_turn(self, units: Ints) -> bool:
        """Whether most rows lie in a stretch that is nearly all of one stratum."""
        counts = counts_in(units, self.strata, units.max() + 1)
        mixes, mix = counts / counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / units.size
        return bool((mixes - mix > LOPSIDED * (1 - mix)).any(axis=1)[units].mean() > 0.5)

    def _heaviest_first(self, units: Ints) -> Ints:
        """By their share of a stratum. Halving a light one cannot make up for a heavy one."""
        counts = counts_in(units, self.strata, units.max() + 1)
        totals = counts.sum(axis=0).clip(COMMON * units.size)
        weights = (counts / totals).max(axis=1)
        return np.argsort(-weights, kind="stable")[: np.sum(weights > weights.max() / 2)]

    def _deals_evenly(self, units: Ints, folds: int) -> bool:
        deals = (in_units(self.strata, units, folds, seed) for seed in range(DEALS))
        return all(is_balanced(counts_in(each, self.strata, folds)) for each in deals)


def _between(ends: Ints) -> Ints:
    return np.repeat(np.arange(ends.size - 1), np.diff(ends))


def _fewest_stretches(strata: Ints, folds: int) -> int:
    """Every cut parts some neighbours, but each common stratum must reach several folds."""
    for each in STRETCHES_A_FOLD:
        count = each * folds
        shares = pd.crosstab(
            np.arange(strata.size) * count // strata.size, strata, normalize="columns"
        )
        is_common = np.bincount(strata)[shares.columns] >= COMMON * strata.size
        if (shares.max()[is_common] <= 1.25 / folds).all():
            break
    return count
