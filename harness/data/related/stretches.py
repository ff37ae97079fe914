"""Cut an order of related rows into stretches, each of which stays in one fold."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from harness.base.arrays import Ints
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
ROUGHER = 1.5  # than the typical first cut, at most
DIP = 0.5  # of the roughness nearby, which shows that one subject ends and another begins


class _Cut(NamedTuple):
    """`roughness` is 1 where it parts as many rows from their likes as in a shuffled file."""

    before: int  # a position in the order
    roughness: float
    is_at_a_dip: bool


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
    def __init__(self, ruler: Ruler, rows: Ints, strata: Ints, slack: int) -> None:
        self.ruler, self.rows, self.strata, self.slack = ruler, rows, strata, slack

    def cleanest_cut(self, middle: int, within: int) -> _Cut:
        """The one near `middle` that parts the fewest rows from their likes."""
        start = max(middle - 2 * self.slack, 0)
        rows = self.rows[start : middle + 2 * self.slack]
        own = np.arange(rows.size)
        distances = self.ruler.points(rows).distances(own)
        np.fill_diagonal(distances, np.inf)
        likes = nearest(distances, LINKS_A_ROW)[0].T
        tried = own[1:][np.abs(own[1:] + start - middle) < within]
        is_before = own < tried[:, None, None]
        parted = (is_before != (likes < tried[:, None, None])).sum(axis=(1, 2))
        roughness = parted * rows.size / (2 * LINKS_A_ROW * tried * (rows.size - tried))
        best = np.lexsort((-distances[tried - 1, tried], roughness))[0]
        is_at_a_dip = bool(roughness[best] <= DIP * np.median(roughness))
        return _Cut(int(start + tried[best]), float(roughness[best]), is_at_a_dip)

    def balancing(self, cuts: list[_Cut], folds: int) -> Ints:
        """Where strata come in turn, halve stretches until the folds can get the table's mix.

        A cut that seems to go through a subject is not made, as a leak is worse than a poor mix.
        """
        ends, whole = np.unique([0, *(cut.before for cut in cuts), self.rows.size]), set()
        if not self._comes_in_turn(_between(ends)):
            return ends[1:-1]
        roughest = ROUGHER * np.median([cut.roughness for cut in cuts])
        for _ in range(MOST_HALVINGS):
            units = _between(ends)
            spans = [(ends[n], ends[n + 1]) for n in self._heaviest_first(units)]
            spans = [span for span in spans if span not in whole and span[1] - span[0] >= 4]
            if not spans or self._deals_evenly(units, folds):
                break
            start, stop = spans[0]
            cut = self.cleanest_cut((start + stop) // 2, min((stop - start) // 4 + 1, self.slack))
            if cut.is_at_a_dip or cut.roughness <= roughest:
                ends = np.union1d(ends, [cut.before])
            else:
                whole.add((start, stop))
        return ends[1:-1]

    def _comes_in_turn(self, units: Ints) -> bool:
        """Whether most rows lie in a stretch that is nearly all of one stratum."""
        counts = counts_in(units, self.strata, units.max() + 1)
        mixes, mix = counts / counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / units.size
        return bool((mixes - mix > LOPSIDED * (1 - mix)).any(axis=1)[units].mean() > 0.5)

    def _heaviest_first(self, units: Ints) -> Ints:
        counts = counts_in(units, self.strata, units.max() + 1)
        totals = counts.sum(axis=0).clip(COMMON * units.size)
        return np.argsort(-(counts / totals).max(axis=1), kind="stable")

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
