"""The scores, figure and tables of docs/leaderboard.md, from the runs of the corpus study.

    harness run benchmarks/corpus.toml
    python benchmarks/leaderboard.py [OUT]

A table that has no run in OUT keeps its published scores.
"""

import sys

import pandas as pd
from common import ROOT, geometric_mean, print_table
from openings import CHECKING

import harness
from harness.config.studies import requests_for
from harness.results.comparison import Comparison
from harness.tasks.metrics import METRICS

STUDY = ROOT / "benchmarks" / "corpus.toml"
SCORES = ROOT / "docs" / "leaderboard.csv"
SIMPLE = {
    "Naive Bayes": ["gaussian_nb", "multinomial_nb", "bernoulli_nb"],
    "knn": ["knn"],
    "logistic": ["logistic"],
}
BANDS = {"Under 1,000 rows": 0, "1,000 to 4,999": 1000, "5,000 and more": 5000}
CLOSE = 0.005
SMALL_ROWS = 6000


def small_checking_tables():
    """Tables that taught no opening, and are quick enough to run again after a change."""
    rows = pd.read_csv(SCORES).groupby("dataset")["rows"].first()
    return [name for name in CHECKING if rows[name] < SMALL_ROWS]


def scores_of(board):
    table = board.table[["dataset", "family", "rank", "score", "untuned_score", "cpu_seconds"]]
    found = board.comparisons()[["family", "score_low", "score_high", "tied"]]
    how = board.metadata["splitting"]
    in_blocks = "stretches" in how or "in order of" in how
    return table.merge(found, on="family").assign(rows=board.metadata["rows"], in_blocks=in_blocks)


def by_family(scores, comparison):
    table = scores.pivot(index="dataset", columns="family", values="score")
    checked = table.loc[CHECKING].rank(axis=1, ascending=False).mean()
    for family, rank in comparison.mean_ranks.items():
        own = scores[scores["family"] == family]
        gain = own["score"] - own["untuned_score"]
        yield {
            "Family": family,
            "Mean rank": f"{rank:.2f}",
            "On the checking tables": f"{checked[family]:.2f}",
            "Leads": (own["behind"] == 0).sum(),
            "May be the best": own["tied"].sum(),
            "Behind the leader": f"{own['behind'].mean():.3f}",
            "Gain from tuning": f"{gain.mean():+.4f}",
            "CPU s": f"{geometric_mean(own['cpu_seconds']):.1f}",
        }


def by_size(scores):
    bands = pd.cut(scores["rows"], [*BANDS.values(), 1e9], right=False, labels=list(BANDS))
    folds = scores["in_blocks"].map({False: "Shuffled folds", True: "Stretches or time"})
    parts = [*scores.groupby(bands, observed=True), *scores.groupby(folds), ("All", scores)]
    for band, own in parts:
        tables, leaders = own["dataset"].nunique(), own.groupby("dataset")
        closest = {
            name: own[own["family"].isin(families)].groupby("dataset")["behind"].min()
            for name, families in SIMPLE.items()
        }
        last = own[own["tied"]].groupby("dataset")["behind"].max()
        yield {
            "Tables": band,
            "Count": tables,
            "Stars": f"{leaders['tied'].sum().mean():.2f}",
            "Undecided": leaders["tied"].all().sum(),
            "Last star behind by": f"{last.mean():.3f}",
            **{name: (gaps <= CLOSE).sum() for name, gaps in closest.items()},
        }


def updated_scores(options):
    published = dict(list(pd.read_csv(SCORES).groupby("dataset")))
    digits = dict.fromkeys(["score", "untuned_score", "score_low", "score_high"], 5)
    for request in requests_for(STUDY, options):
        name, out = request.name, request.settings.out
        if (out / name).exists():
            yield scores_of(harness.load(name, out=out)).round(digits | {"cpu_seconds": 1})
        else:
            yield published[name]


def compared(scores):
    table = scores.dropna(subset="rank").pivot(index="family", columns="dataset", values="score")
    return Comparison(METRICS["auc"], table, [], [])


if __name__ == "__main__":
    options = {"out": sys.argv[1]} if sys.argv[1:] else {}
    scores = pd.concat(updated_scores(options), ignore_index=True).astype({"rank": "Int64"})
    scores.to_csv(SCORES, index=False)
    comparison = compared(scores)
    comparison.diagram().savefig(ROOT / "docs" / "ranks.png", dpi=110)
    scores["behind"] = (
        scores["score"].where(scores["rank"].notna()).groupby(scores["dataset"]).transform("max")
        - scores["score"]
    )
    ranked = scores[scores["rank"].notna()]
    print_table(by_family(ranked, comparison))
    print_table(by_size(ranked))
    print(scores[scores["rank"].isna()].groupby("family")["behind"].mean().round(4).to_string())
