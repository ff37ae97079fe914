"""The front page of a report on several runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from harness.errors import RunError
from harness.present import advice, standings, terms
from harness.present.across import rank_runs
from harness.present.report.blocks import Block, Charts, Foldout, Section, Table, Text
from harness.present.report.charts import BLUE, ORANGE, Axis, Chart, Series, categories, spans
from harness.present.report.wording import for_others, sentences
from harness.stats.across import Ranking
from harness.store.stored import StoredRun

JOINED = "families that the tests cannot tell apart"
STANDING = {
    "family": "Family",
    "mean_rank": "Mean rank",
    "wins": "Wins",
    "ties": "Ties",
    "losses": "Losses",
    "failed": "Failed",
    "p_value": "p",
}


@dataclass(frozen=True)
class Front:
    verdict: str
    sections: list[Section]
    methods: list[str] = field(default_factory=list)


def front(runs: Mapping[str, StoredRun], margin: float) -> Front:
    """`runs` are by the names that the page gives them, in its order."""
    links = {name: f"#run-{number}" for number, name in enumerate(runs, 1)}
    datasets = Section("Each dataset", [replace(_datasets(runs, margin), links=links)])
    try:
        ranking = rank_runs(list(runs.values()), mixed=True)
    except RunError as error:
        return Front(f"No comparison across them is possible. {for_others(str(error))}", [datasets])
    by_dataset: list[Block] = [
        Text("1 is best, and a darker cell is a better rank.", "note"),
        replace(_ranks(ranking), links=links),
        Foldout(f"Scores ({ranking.metric.name})", [Table.of(ranking.readable())]),
    ]
    return Front(
        ranking.verdict,
        [_standing(ranking), Section("Ranks on each dataset", by_dataset), datasets],
        [_methods(list(runs.values()), ranking)],
    )


def _datasets(runs: Mapping[str, StoredRun], margin: float) -> Table:
    rows = []
    for name, run in runs.items():
        row = {"Dataset": name, "Rows": run.metadata["rows"], "Metric": run.metric.name}
        if run.ranked:
            table = standings.full_table(run, margin)
            row |= {
                "Leader": run.ranked[0],
                "Score": terms.digits_of(run).score(run.row()["score"]),
            }
            row["May be the best"] = f"{table['tied'].sum()} of {len(run.ranked)}"
            row["Beats the baseline"] = "yes" if advice.beats_baseline(table) else "not shown"
        rows.append(row)
    return Table.of(pd.DataFrame(rows))


def _standing(ranking: Ranking) -> Section:
    table = ranking.table[list(STANDING)].assign(
        mean_rank=ranking.table["mean_rank"].map("{:.2f}".format),
        p_value=ranking.table["p_value"].map("{:.2g}".format, na_action="ignore"),
    )
    blocks: list[Block] = [
        Charts([mean_ranks(ranking)], Table.of(table.rename(columns=STANDING))),
        Text(sentences(*ranking.notes, "p is against the first family."), "note"),
    ]
    return Section("The families, over all datasets", blocks)


def _ranks(ranking: Ranking) -> Table:
    order = ranking.table["family"]
    ranks = ranking.ranks.loc[order].T
    cells = ranks.map("{:g}".format).mask(ranking.scores.loc[order].T.isna(), "failed")
    shades = 1 - (ranks - 1) / (len(order) - 1)
    table = Table.of(cells.rename_axis("Dataset").reset_index())
    return replace(table, shades=[[0, *row] for row in shades.round(2).to_numpy().tolist()])


def _methods(runs: Sequence[StoredRun], ranking: Ranking) -> str:
    return sentences(
        f"The datasets were {', '.join(run.name for run in runs)}.",
        "On each, every family was scored on rows that its tuning never saw.",
        ranking.methods_sentence,
    )


def joined_families(ranking: Ranking) -> list[tuple[int, int]]:
    """The longest stretches, as first and last place by mean rank, in which no pair differs."""
    names, pairs = list(ranking.table["family"]), ranking.pairs
    different = {(row.family, row.rival) for row in pairs[pairs["differ"]].itertuples()}
    found, reached = [], 0
    for first in range(len(names)):
        last = first
        for name in names[first + 1 :]:
            if any((member, name) in different for member in names[first : last + 1]):
                break
            last += 1
        if last > max(first, reached):
            found.append((first, last))
            reached = last
    return found


def mean_ranks(ranking: Ranking) -> Chart:
    ranks = ranking.mean_ranks
    tips = [f"{family}: {rank:.2f}" for family, rank in ranks.items()]
    series = [Series("dots", ranks, range(len(ranks)), BLUE, "mean rank", tips=tips)]
    groups = joined_families(ranking)
    step = min(len(ranks) / 40, 0.95 / (len(groups) + 1))  # their lines stand left of rank 1
    if groups:
        firsts, lasts = np.transpose(groups)
        down, across = spans(firsts - 0.3, lasts + 0.3, 1 - step * np.arange(1, len(groups) + 1))
        series.append(Series("line", across, down, ORANGE, JOINED))
    limits = 1 - step * (len(groups) + 1), len(ranks) + step
    axis = Axis("mean rank (1 is best)", limits, is_whole=True)
    return Chart("Mean rank", axis, categories(ranks.index), series)
