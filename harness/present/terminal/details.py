"""The longer answers: comparisons, what tuning bought, every metric and the recipes."""

import json
from collections.abc import Iterator

import pandas as pd
from rich.console import Group

from harness.present import advice, standings, terms
from harness.present.terminal.console import titled_table
from harness.present.terminal.leaderboard import number
from harness.stats.digits import Digits
from harness.store.stored import StoredRun
from harness.tasks.metrics import METRICS

METRICS_A_TABLE = 6
SCORES = {"untuned_score": "Untuned", "score": "Nested", "search_score": "Search"}


def details(run: StoredRun, margin: float) -> Group:
    rows = run.table[run.table["status"] == "ok"]
    return Group(
        _paired(run, margin),
        _tuning(rows, terms.digits_of(run)),
        _work(run),
        *_metrics(run, rows),
        _recipes(rows),
    )


def _paired(run: StoredRun, margin: float) -> Group:
    chances, digits = ["p_better", "p_equivalent", "p_worse"], terms.digits_of(run)
    return titled_table(
        f"Against the leader (equivalent: within {terms.margin_words(run, margin)})",
        ["Family", ">Difference", ">p", ">P(better)", ">P(equivalent)", ">P(worse)"],
        (
            (
                row["family"],
                digits.score(row["difference"]),
                _p(row["p_value"]),
                *row[chances].map("{:.2f}".format),
            )
            for _, row in standings.comparisons(run, margin)[1:].iterrows()
        ),
    )


def _p(value: float) -> str:
    return "<0.0001" if value < 0.0001 else f"{value:.4f}"


def _tuning(rows: pd.DataFrame, digits: Digits) -> Group:
    cells = rows[list(SCORES)].map(digits.score).rename(columns=SCORES)
    if rows["threshold"].notna().any():
        cells["Threshold"] = rows["threshold"]
    return titled_table(
        "What tuning bought (Search picked the recipe, so report Nested)",
        ["Family", *(f">{name}" for name in cells)],
        cells.set_axis(rows["family"]).itertuples(),
    )


def _work(run: StoredRun) -> Group:
    failed = run.trials.loc[run.trials["state"] == "failed", "family"].value_counts()
    every = run.trials["family"].value_counts()
    return titled_table(
        "Work (Settings and Trials are of one search, Fit and Predict of one fold)",
        ["Family", ">Settings", ">Trials", ">In all", ">Failed", ">CPU s", ">Fit s", ">Predict s"],
        (
            (
                *(row.family, row.settings, row.trials),
                *(every.get(row.family, 0), failed.get(row.family, 0)),
                *(number(row.cpu_seconds, ".1f"), row.fit_seconds, row.predict_seconds),
            )
            for row in run.table[run.table["family"].isin(every.index)].itertuples()
        ),
    )


def _metrics(run: StoredRun, rows: pd.DataFrame) -> Iterator[Group]:
    reported = run.reported
    cells = rows.assign(**{n: rows[n].map(terms.digits_of(run, n).score) for n in reported})
    for start in range(0, len(reported), METRICS_A_TABLE):
        names = reported[start : start + METRICS_A_TABLE]
        headers = ["Family", *(f">{METRICS[name].short_name or name}" for name in names)]
        title = "continued" if start else "Every metric"
        yield titled_table(title, headers, cells[["family", *names]].to_numpy())


def _recipes(rows: pd.DataFrame) -> Group:
    cells = ((row["family"], _choices(row)) for _, row in rows.iterrows())
    return titled_table("Final recipes", ["Family", "Choices"], cells)


def _choices(row: pd.Series) -> str:
    params = [f"{name}={value}" for name, value in json.loads(row["recipe"])["params"].items()]
    return ", ".join([*params, *advice.finishing_steps(row)])
