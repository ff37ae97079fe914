"""Compare families across datasets: Friedman's test, then Wilcoxon's with Holm's correction."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from harness.stats.ties import ALPHA, holm
from harness.tasks.metrics import AnyMetric


@dataclass(frozen=True)
class Ranking:
    """`scores` has a row a family and a column a dataset; NaN is a failure, which ranks last."""

    metric: AnyMetric
    scores: pd.DataFrame
    left_out: list[str]

    @cached_property
    def _merit(self) -> pd.DataFrame:
        merit = (self.metric.sign * self.scores).round(12)
        lowest, highest = merit.min(axis=None), merit.max(axis=None)
        return merit.fillna(lowest - (highest - lowest) - 1)  # loses by more than any real gap

    @cached_property
    def ranks(self) -> pd.DataFrame:
        return self._merit.rank(ascending=False)

    @cached_property
    def friedman_p(self) -> float:
        """NaN for two families, which need only Wilcoxon's test."""
        if len(self.scores) < 3:
            return math.nan
        is_all_tied = (self._merit.nunique() == 1).all()
        return (
            1.0 if is_all_tied else float(stats.friedmanchisquare(*self._merit.to_numpy()).pvalue)
        )

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Each pair of families: the first one's wins, ties and losses, and the adjusted p."""
        rows = []
        for family, rival in combinations(self.ranks.mean(axis=1).sort_values().index, 2):
            gaps = (self._merit.loc[family] - self._merit.loc[rival]).round(12)
            counts = (gaps > 0).sum(), (gaps == 0).sum(), (gaps < 0).sum()
            rows.append((family, rival, *counts, stats.wilcoxon(gaps).pvalue if gaps.any() else 1))
        pairs = pd.DataFrame(rows, columns=["family", "rival", "wins", "ties", "losses", "p_value"])
        pairs["p_value"] = holm(pairs["p_value"])
        return pairs.assign(differ=(pairs["p_value"] <= ALPHA) & (not self.friedman_p > ALPHA))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a family. Wins, ties and losses are against every rival on every dataset."""
        order = self.ranks.mean(axis=1).sort_values()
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
        opening = f"{leader} has the best mean rank"
        if count < self.datasets_needed:
            return (
                f"{opening}, but {count} datasets are too few for any difference to be "
                f"significant: {len(self.scores)} families need {self.datasets_needed}."
            )
        beaten = self.pairs[(self.pairs["family"] == leader) & self.pairs["differ"]]["rival"]
        if beaten.empty:
            return f"{opening}, but is not shown to differ from any other family."
        return f"{opening}, and is shown to be better than {', '.join(beaten)}."

    @property
    def notes(self) -> list[str]:
        notes = ["Wins, ties and losses count every rival on every dataset."]
        if not np.isnan(self.friedman_p):
            notes.append(f"Friedman's test: p = {self.friedman_p:.2g}.")
        notes.append("Pairs: Wilcoxon's signed-rank test with Holm's correction.")
        if self.table["failed"].any():
            notes.append("A family that failed or was skipped on a dataset ranks last there.")
        if self.left_out:
            notes.append(f"Not run on every dataset, so left out: {', '.join(self.left_out)}.")
        return notes

    def to_parquet(self, path: str | Path) -> None:
        """`table`, with each dataset's score and the adjusted p against each rival."""
        mirrored = self.pairs.rename(columns={"family": "rival", "rival": "family"})
        both = pd.concat([self.pairs, mirrored]).pivot(
            index="family", columns="rival", values="p_value"
        )
        wide = self.scores.add_prefix("score_").join(both.add_prefix("p_vs_"))
        self.table.join(wide, on="family").to_parquet(path)
