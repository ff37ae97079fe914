"""The first screen of a run: what was asked, the answer, and the families side by side."""

from dataclasses import dataclass, replace

import pandas as pd

from harness.config.options import BASELINE
from harness.present import standings, terms
from harness.present.report.blocks import Block, Charts, Foldout, Table, Text
from harness.present.report.charts import BLUE, GREY, ORANGE, Axis, Chart, Series, categories, spans
from harness.present.report.examiner import Examiner
from harness.present.report.methods import inputs
from harness.present.report.wording import counted, for_others, quote, sentences
from harness.present.terminal import leaderboard
from harness.store.stored import StoredRun
from harness.tasks.metrics import METRICS

SHORTEST_SECONDS = 1e-4
REFERENCES = {
    "auto": "The family that looked best inside each outer fold: the honest score of taking "
    "the winner.",
    "blend": "A weighted average of a few families, chosen inside each outer fold.",
    BASELINE: "What can be scored without looking at the columns.",
}
MEANINGS = {
    "95% interval": "where the score on more rows like these is likely to lie",
    "Behind by": "how far the family may trail the best one",
    "Untuned": "the score with the library's default parameters",
    "By group": "the score when each group gets one prediction",
    "Threshold": "the probability from which the final recipe calls a row positive",
    "Settings": "the most settings that one search compared",
    "Trials": "the most candidates that one search tried",
    "CPU s": "processor seconds for the family's whole search, over all folds",
}
AGAINST_LEADER = {
    "difference": "Difference",
    "difference_low": "From",
    "difference_high": "To",
    "p_value": "p",
    "p_better": "P(better)",
    "p_equivalent": "P(equivalent)",
    "p_worse": "P(worse)",
}
TUNING = {
    "untuned_score": "Untuned",
    "score": "Tuned",
    "search_score": "Search (optimistic)",
    "settings": "Settings",
    "trials": "Trials",
    "cpu_seconds": "CPU s",
    "fit_seconds": "Fit s",
    "predict_seconds": "Predict s",
}


@dataclass(frozen=True)
class Overview:
    """`table` has the leaderboard's rows in order, the first `contenders` of them families."""

    question: str
    metric: str
    verdict: str
    table: Table
    contenders: int
    notes: list[str]
    columns: dict[str, str]
    blocks: list[Block]


def overview(run: StoredRun, examiner: Examiner, margin: float) -> Overview:
    table = Table.of(leaderboard.readable(run, margin))
    return Overview(
        question=f"Predicting {examiner.question()}, from {inputs(run)} of "
        f"{counted(run.metadata['rows'], 'row')}.",
        metric=_metric(run, examiner),
        verdict=standings.verdict(run, margin),
        table=replace(table, kept=["Test"]),
        contenders=int((~run.table["family"].isin(list(REFERENCES))).sum()),
        notes=[for_others(note) for note in leaderboard.footnotes(run)],
        columns={name: MEANINGS[name] for name in table.headers if name in MEANINGS},
        blocks=[*_data_notes(run), *_comparisons(run, margin)],
    )


def _metric(run: StoredRun, examiner: Examiner) -> str:
    metric, weight = run.metric, run.target.weight
    baseline = run.table.set_index("family")["score"].get(BASELINE)
    direction = "Lower is better" if metric.is_lower_better else "Higher is better"
    if pd.notna(baseline):
        direction += f", and ignoring the columns scores {terms.digits_of(run).score(baseline)}"
    return sentences(
        f"The score is {examiner.metric_name()}: {metric.meaning}.",
        *examiner.on_metric(),
        f"Each row counts by its {quote(weight.column)}." if weight else "",
        f"{direction}.",
        f"It was measured on {run.splitting}.",
    )


def _data_notes(run: StoredRun) -> list[Block]:
    return [
        Text(f"About the data: {for_others(note)}", "note") for note in terms.notes_on_data(run)
    ]


def _comparisons(run: StoredRun, margin: float) -> list[Block]:
    if not run.ranked:
        return []
    rows = standings.full_table(run, margin).query("status == 'ok'")
    cells = _written(run, rows)
    tuned = cells.assign(cpu_seconds=rows["cpu_seconds"].map("{:.1f}".format))[: len(run.ranked)]
    metrics = {name: name for name in run.reported} | {"group_score": "By group"}
    paired = (
        "A difference below zero is worse. From and To bound it, and p is above 0.05 for a family "
        f"that may be the best. Equivalent means within {terms.margin_words(run, margin)}."
    )
    timed = (
        "The search score chose the final recipe. A trial can compare many settings from one fit. "
        "CPU s is the whole search; Fit s and Predict s are one outer fold's chosen recipe."
    )
    meanings = [f"{name}: {METRICS[name].meaning}." for name in run.reported]
    return [
        Charts([scores(run, rows), cost(run, rows)]),
        Foldout("Against the leader", [_table(cells[1:], AGAINST_LEADER), Text(paired, "note")]),
        Foldout("What tuning bought", [_table(tuned, TUNING), Text(timed, "note")]),
        Foldout("Every metric", [_table(cells, metrics), Text(sentences(*meanings), "note")]),
    ]


def _written(run: StoredRun, rows: pd.DataFrame) -> pd.DataFrame:
    """With every score as text, and null where there is none."""
    digits = dict.fromkeys(rows.filter(regex="score|difference"), terms.digits_of(run))
    digits |= {name: terms.digits_of(run, name) for name in run.reported}
    return rows.assign(
        **{n: rows[n].map(own.score, na_action="ignore") for n, own in digits.items()}
    )


def _table(rows: pd.DataFrame, names: dict[str, str]) -> Table:
    headers = {"family": "Family", **names}
    return Table.of(rows[list(headers)].rename(columns=headers))


def _kinds(rows: pd.DataFrame) -> list[tuple[str, str, pd.DataFrame]]:
    """Rows by how they stand, with a name and a colour, indexed by their place in a chart."""
    rows = rows.reset_index(drop=True)
    is_ranked = rows["rank"].notna()
    kinds = [
        ("may be the best", BLUE, rows[is_ranked & rows["tied"]]),
        ("not the best", GREY, rows[is_ranked & ~rows["tied"]]),
        ("for reference", ORANGE, rows[~is_ranked]),
    ]
    return [kind for kind in kinds if not kind[2].empty]


def scores(run: StoredRun, rows: pd.DataFrame) -> Chart:
    """`rows` are of the full table. The baseline is left out, since it would squash the rest."""
    rows = rows[(rows["status"] == "ok") & (rows["family"] != BASELINE)]
    series, written = [], terms.digits_of(run).score
    for name, color, own in _kinds(rows):
        tips = [f"{row.family}: {written(row.score)}" for row in own.itertuples()]
        series.append(Series("line", *spans(own["score_low"], own["score_high"], own.index), color))
        series.append(Series("dots", own["score"], own.index, color, name, tips=tips))
    axis = Axis(f"{run.metric.name}, lower is better" if run.metric.sign < 0 else run.metric.name)
    note = "Families are compared on the same rows, so they can differ though intervals overlap."
    return Chart("Score, with 95% interval", axis, categories(rows["family"]), series, note)


def cost(run: StoredRun, rows: pd.DataFrame) -> Chart:
    rows = rows[(rows["status"] == "ok") & (rows["family"] != BASELINE)]
    rows = rows.assign(
        seconds=(rows["fit_seconds"] + rows["predict_seconds"]).clip(SHORTEST_SECONDS)
    )
    series = []
    for name, color, own in _kinds(rows):
        tips = [f"{row.family}: {row.seconds:.3g} s" for row in own.itertuples()]
        series.append(Series("dots", own["seconds"], own.index, color, name, tips=tips))
    written = terms.digits_of(run).score
    names = categories([f"{row.family}  {written(row.score)}" for row in rows.itertuples()])
    is_spread = bool(rows["seconds"].max() > 20 * rows["seconds"].min())
    limits = None if is_spread else (0, 1.05 * rows["seconds"].max())
    axis = Axis("seconds to fit and predict one fold", limits, is_log=is_spread)
    note = "How long one use of each chosen recipe takes, beside its score. The table's "
    return Chart("Score against time", axis, names, series, f"{note}CPU s is the whole search.")
