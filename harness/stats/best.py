"""Which families may be the best: comparisons with the best, in the manner of Gupta and Hsu.

A truly best family is dropped only if some rival leads it by luck. So each family's gaps are
judged against the largest lead that luck would give any of its rivals.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr, stdtrit

from harness.base.arrays import Floats
from harness.config.options import BASELINE
from harness.stats.estimates import ALPHA, Estimate
from harness.stats.inflation import Inflation
from harness.tasks.metric import AnyMetric

DRAWS = 4000
FEWEST_TO_TRIM = 4  # folds
ROUNDING = 1e-12
COLUMNS = [
    *("family", "score", "score_low", "score_high", "difference", "difference_low"),
    *("difference_high", "p_value", "p_better", "p_equivalent", "p_worse", "tied"),
]
IN_UNITS = COLUMNS[1:7]


@dataclass(frozen=True)
class Difference:
    """A row's merit less the leader's, and how far its interval reaches `down` and `up`.

    The p-value and the probabilities are read from that interval, so they cannot disagree with it.
    """

    value: float
    down: float
    up: float
    freedom: float

    @property
    def _quantile(self) -> float:
        return float(stdtrit(self.freedom, 1 - ALPHA / 2))

    def share_below(self, bound: float) -> float:
        reach = max(self.up if bound > self.value else self.down, ROUNDING)
        return float(stdtr(self.freedom, self._quantile * (bound - self.value) / reach))

    @property
    def p_value(self) -> float:
        reach = max(self.up if self.value < 0 else self.down, ROUNDING)
        return 2 * float(stdtr(self.freedom, -self._quantile * abs(self.value) / reach))


def against_leader(
    folds: pd.DataFrame, ranked: Sequence[str], metric: AnyMetric, margin: float
) -> pd.DataFrame:
    """Each scored row's interval, and its paired comparison with the first of `ranked`.

    `folds` has `family`, `repeat`, `fold`, `score`, `jackknife` and `resolution`. `difference` is
    positive where the row is better than the leader.
    """
    if not metric.has_units or not ranked:
        return _against_leader(folds, ranked, metric, margin)
    unit = abs(folds.loc[folds["family"] == ranked[0], "score"].mean()) or 1.0
    scaled = {name: folds[name] / unit for name in ("score", "resolution")}
    scaled["jackknife"] = [np.divide(scores, unit) for scores in folds["jackknife"]]
    bounds = metric.bounds[0] / unit, metric.bounds[1] / unit
    table = _against_leader(folds.assign(**scaled), ranked, replace(metric, bounds=bounds), margin)
    table[IN_UNITS] *= unit
    return table


def _against_leader(
    folds: pd.DataFrame, ranked: Sequence[str], metric: AnyMetric, margin: float
) -> pd.DataFrame:
    estimates = estimates_of(folds, ranked, metric)
    errors = _simulated_errors(estimates)
    differences = _differences(estimates, errors, ranked, metric)
    tied = [name for name in ranked if differences[name].p_value > ALPHA]
    intervals = {name: estimate.interval(metric.bounds) for name, estimate in estimates.items()}
    if tied:
        chances = _chances([errors[name] for name in tied])
        intervals[tied[0]] = _leaders_interval(estimates[tied[0]], metric, chances)
    for name in estimates.keys() - ranked:
        if ranked and estimates[name].se <= ROUNDING:
            leader = ranked[0]
            differences[name] = _from_constant(
                differences[name], estimates[leader].mean, intervals[leader], metric
            )
    rows = [
        (name, estimate.mean, *intervals[name], *_cells(differences[name], margin), name in tied)
        for name, estimate in estimates.items()
    ]
    table, widest = pd.DataFrame(rows, columns=COLUMNS), metric.bounds[1] - metric.bounds[0]
    ends = ["difference_low", "difference_high"]
    table[ends] = table[ends].clip(-widest, widest)
    return table


def estimates_of(
    folds: pd.DataFrame, ranked: Sequence[str], metric: AnyMetric
) -> dict[str, Estimate]:
    """The ranked families in order, then the other rows."""
    by_family = folds.sort_values(["repeat", "fold"], kind="stable").groupby("family")
    names = dict.fromkeys([*ranked, *folds["family"].unique()])
    found = {name: Estimate.of(by_family.get_group(name)) for name in names}
    gaps = (found[one] - found[other] for one, other in combinations(ranked, 2))
    lead = 0.0
    if ranked and BASELINE in found:
        over = _gap(found[ranked[0]], found[BASELINE], metric)
        lead = over.mean / max(math.sqrt(over.within / over.folds), ROUNDING)
    inflation = Inflation.pooled([(gap.within, gap.between) for gap in gaps], lead)
    return {name: replace(estimate, inflation=inflation) for name, estimate in found.items()}


def _differences(
    estimates: dict[str, Estimate],
    errors: dict[str, Floats],
    ranked: Sequence[str],
    metric: AnyMetric,
) -> dict[str, Difference]:
    found = {}
    for position, (name, own) in enumerate(estimates.items()):
        rivals = ranked[:position]  # only one that scored higher can have led it by luck
        gaps = [_gap(own, estimates[rival], metric) for rival in rivals]
        chances = _chances([errors[rival] - errors[name] for rival in rivals])
        found[name] = _difference(gaps if name in ranked else gaps[:1], chances)
    return found


def _simulated_errors(estimates: dict[str, Estimate]) -> dict[str, Floats]:
    """Normal errors that are correlated between the rows as the estimates' own are."""
    noise = np.array([estimate.noise for estimate in estimates.values()])
    root = np.transpose(np.linalg.qr(noise.T, mode="r"))
    errors = root @ np.random.default_rng(0).standard_normal((root.shape[1], DRAWS))
    return dict(zip(estimates, errors, strict=True))


def _chances(errors: list[Floats]) -> float:
    """The number of independent errors whose largest is as large as the largest of these."""
    scaled = [each / spread for each in errors if (spread := each.std()) > ROUNDING]
    if not scaled:
        return max(len(errors), 1)
    largest = np.quantile(np.max(scaled, axis=0), 1 - ALPHA)
    return float(np.clip(math.log(1 - ALPHA) / math.log(ndtr(largest)), 1, len(errors)))


def _gap(own: Estimate, rival: Estimate, metric: AnyMetric) -> Estimate:
    return rival - own if metric.is_lower_better else own - rival


def _difference(gaps: list[Estimate], chances: float) -> Difference:
    """From a row's gaps to its rivals, the leader first. Any of them can rule it out."""
    if not gaps:
        return Difference(0, 0, 0, 1)
    value = gaps[0].mean if abs(gaps[0].mean) > ROUNDING else 0.0
    reach = _reach(gaps[0], chances)
    at_best = min(_at_best(gap, chances) for gap in gaps)
    return Difference(value, reach, at_best - value if at_best < 0 else reach, gaps[0].freedom)


def _at_best(gap: Estimate, chances: float) -> float:
    """One disastrous fold widens an interval, and must not be what keeps a family in the race."""
    views = [gap]
    # Where folds are the only evidence, the rest could agree by chance and would seem sure.
    if gap.folds >= FEWEST_TO_TRIM and not math.isnan(gap.within):
        views.append(gap.only(np.argsort(gap.values, kind="stable")[gap.repeats :]))
    return min(view.mean + _reach(view, chances) for view in views)


def _reach(gap: Estimate, chances: float) -> float:
    if gap.se > ROUNDING:
        return gap.quantile(chances) * gap.se
    if abs(gap.mean) <= ROUNDING:
        return 0.0
    # A gap that never varied, on however few rows, could still be a mistake off in each fold.
    return gap.quantile(chances) * gap.resolution * math.sqrt(gap.folds)


def _leaders_interval(leader: Estimate, metric: AnyMetric, chances: float) -> tuple[float, float]:
    """Longer on the worse side, since the leader was picked by its score."""
    plain, picked = leader.interval(metric.bounds), leader.interval(metric.bounds, chances)
    return (plain[0], picked[1]) if metric.is_lower_better else (picked[0], plain[1])


def _from_constant(
    difference: Difference, leader: float, interval: tuple[float, float], metric: AnyMetric
) -> Difference:
    """A constant shares no luck, so it is behind only if outside the leader's interval."""
    worst = interval[1] if metric.is_lower_better else interval[0]
    return replace(difference, up=max(difference.up, abs(leader - worst)))


def _cells(difference: Difference, margin: float) -> tuple[float, ...]:
    value = difference.value
    worse, not_better = difference.share_below(-margin), difference.share_below(margin)
    interval = value - difference.down, value + difference.up
    return value, *interval, difference.p_value, 1 - not_better, not_better - worse, worse
