"""Compare families across datasets: Friedman's test, then Wilcoxon's with Holm's correction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from harness.base.arrays import Floats
from harness.stats.digits import Digits
from harness.stats.estimates import ALPHA
from harness.tasks.metric import AnyMetric


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment for making all of these comparisons."""
    order = np.argsort(p_values)
    scaled = p_values[order] * np.arange(len(order), 0, -1)
    return np.asarray(np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)])


def signed_rank_sums(gaps: Floats) -> tuple[float, float]:
    """Of the ranks of the gaps' sizes, the sums for wins and for losses. Ties count for neither."""
    ranks = stats.rankdata(np.abs(gaps[gaps != 0]))
    is_win = gaps[gaps != 0] > 0
    return float(ranks[is_win].sum()), float(ranks[~is_win].sum())


def wilcoxon(gaps: Floats) -> float:
    """The two-sided signed-rank p-value over every assignment of signs, exact with any ties.

    SciPy counts those assignments one by one, and so turns to an approximation above 13 gaps.
    """
    doubled = (2 * stats.rankdata(np.abs(gaps[gaps != 0]))).astype(int)  # midranks end in a half
    chance_of_sum = np.zeros(int(2 * min(signed_rank_sums(gaps))) + 1)
    chance_of_sum[0] = 1
    for rank in doubled:
        chance_of_sum[rank:] += chance_of_sum[:-rank].copy()
        chance_of_sum /= 2
    return min(2 * float(chance_of_sum.sum()), 1)


@dataclass(frozen=True)
class Ranking:
    """`scores` has a row a family and a column a dataset; NaN is a failure, which ranks last.

    `differences` says in words how the runs were not alike.
    """

    metric: AnyMetric
    scores: pd.DataFrame
    left_out: list[str]
    differences: Sequence[str] = ()

    @cached_property
    def _merit(self) -> pd.DataFrame:
        """Datasets have units of their own, in which gaps count as shares of the best score."""
        merit = self.metric.sign * self.scores
        if self.metric.has_units:
            merit /= merit.max().abs().replace(0, 1)
        merit = merit.round(12)
        lowest, highest = merit.min(axis=None), merit.max(axis=None)
        return merit.fillna(lowest - (highest - lowest) - 1)  # loses by more than any real gap

    @cached_property
    def ranks(self) -> pd.DataFrame:
        return self._merit.rank(ascending=False)

    @cached_property
    def mean_ranks(self) -> pd.Series:
        """Best first."""
        return self.ranks.mean(axis=1).sort_values(kind="stable")

    @cached_property
    def friedman_p(self) -> float:
        """NaN for two families, which need only Wilcoxon's test."""
        if len(self.scores) < 3:
            return math.nan
        if (self._merit.nunique() == 1).all():
            return 1.0
        return float(stats.friedmanchisquare(*self._merit.to_numpy()).pvalue)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Each pair of families: the first one's wins, ties and losses, and the adjusted p."""
        rows = []
        for family, rival in combinations(self.mean_ranks.index, 2):
            gaps = self._gaps(family, rival)
            counts = (gaps > 0).sum(), (gaps == 0).sum(), (gaps < 0).sum()
            rows.append((family, rival, *counts, wilcoxon(gaps)))
        pairs = pd.DataFrame(rows, columns=["family", "rival", "wins", "ties", "losses", "p_value"])
        # No pair differs unless Friedman's test finds some difference, so none gets a smaller p.
        pairs["p_value"] = np.fmax(holm(pairs["p_value"].to_numpy()), self.friedman_p)
        return pairs.assign(differ=pairs["p_value"] <= ALPHA)

    def _gaps(self, family: str, rival: str) -> Floats:
        return np.asarray((self._merit.loc[family] - self._merit.loc[rival]).round(12))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a family. Wins, ties and losses are against every rival on every dataset."""
        order = self.mean_ranks
        merit = self._merit.loc[order.index].to_numpy()
        gaps = merit[:, None] - merit
        against_first = self.pairs[self.pairs["family"] == order.index[0]].set_index("rival")
        return pd.DataFrame(
            {
                "family": order.index,
                "metric": self.metric.name,
                "mean_rank": order.to_numpy(),
                "wins": (gaps > 0).sum(axis=(1, 2)),
                "ties": (gaps == 0).sum(axis=(1, 2)) - merit.shape[1],
                "losses": (gaps < 0).sum(axis=(1, 2)),
                "failed": self.scores.loc[order.index].isna().sum(axis=1).to_numpy(),
                "p_value": against_first["p_value"].reindex(order.index).to_numpy(),
                "friedman_p": self.friedman_p,
            }
        )

    @property
    def datasets_needed(self) -> int:
        """With fewer, even a clean sweep cannot pass Wilcoxon's test after Holm's correction."""
        return math.ceil(math.log2(2 * len(self.pairs) / ALPHA))

    @property
    def verdict(self) -> str:
        leader, count = self.table["family"].iloc[0], self.scores.shape[1]
        is_shared = (self.mean_ranks == self.mean_ranks.iloc[0]).sum() > 1
        opening = f"{leader} {'shares' if is_shared else 'has'} the best mean rank"
        if count < self.datasets_needed:
            return (
                f"{opening}, but {count} datasets are too few to show that any two families "
                f"differ: {len(self.scores)} families need {self.datasets_needed}."
            )
        rivals = self.pairs[(self.pairs["family"] == leader) & self.pairs["differ"]]["rival"]
        if rivals.empty:
            return f"{opening}, but is not shown to differ from any other family."
        sums = {rival: signed_rank_sums(self._gaps(leader, rival)) for rival in rivals}
        sides = {
            "better": [rival for rival, (won, lost) in sums.items() if won > lost],
            "worse": [rival for rival, (won, lost) in sums.items() if won < lost],
        }
        shown = [f"{side} than {', '.join(names)}" for side, names in sides.items() if names]
        return f"{opening}, and is shown to be {' but '.join(shown)}."

    @property
    def _scope(self) -> list[str]:
        """What the reader must know of the scores that went in."""
        notes = [f"The runs differ in {difference}." for difference in self.differences]
        if self.metric.has_units:
            notes.append("Each gap was taken as a share of its dataset's best score.")
        if self.table["failed"].any():
            notes.append("A family that failed or was skipped on a dataset ranks last there.")
        if self.left_out:
            notes.append(f"Not run on every dataset, so left out: {', '.join(self.left_out)}.")
        return notes

    @property
    def notes(self) -> list[str]:
        notes = ["Wins, ties and losses count every rival on every dataset."]
        if not np.isnan(self.friedman_p):
            notes.append(f"Friedman's test: p = {self.friedman_p:.2g}.")
        notes.append("Pairs: Wilcoxon's exact signed-rank test with Holm's correction.")
        return notes + self._scope

    @property
    def methods_sentence(self) -> str:
        families, datasets = self.scores.shape
        ranked = f"{families} families were ranked by {self.metric.name} on {datasets} datasets"
        test = "Wilcoxon's exact two-sided signed-rank test"
        if families > 2:
            test = (
                f"Friedman's test (p = {self.friedman_p:.2g}), then in pairs by {test} with "
                f"Holm's correction over all {len(self.pairs)} pairs"
            )
        return " ".join([f"{ranked} and compared by {test}, at the 5% level.", *self._scope])

    def readable(self) -> pd.DataFrame:
        """As text: a row a dataset and then the mean rank, and a column a family, best first."""
        scores = self.scores.loc[self.mean_ranks.index].T
        cells = scores.apply(self._written, axis=1).mask(scores.isna(), "failed")
        last = self.mean_ranks.map("{:.2f}".format).to_frame("Mean rank").T
        rows = pd.concat([cells, last]).rename_axis(index="Dataset", columns=None)
        return rows.reset_index()

    def _written(self, scores: pd.Series) -> pd.Series:
        """One dataset's, in the digits of its best."""
        best_first = scores.sort_values(ascending=self.metric.is_lower_better)
        return scores.map(Digits.of(best_first, self.metric.has_units).score)

    def to_parquet(self, path: str | Path) -> None:
        """`table`, with each dataset's score and the adjusted p against each rival."""
        mirrored = self.pairs.rename(columns={"family": "rival", "rival": "family"})
        both = pd.concat([self.pairs, mirrored]).pivot(
            index="family", columns="rival", values="p_value"
        )
        wide = self.scores.add_prefix("score_").join(both.add_prefix("p_vs_"))
        self.table.join(wide, on="family").to_parquet(path)
