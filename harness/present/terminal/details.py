"""The longer answers: comparisons, every metric, and what `reproduce` found."""

import json

from harness.present import standings
from harness.present.terminal.console import console, plain, print_table
from harness.stats.across import Ranking
from harness.store.stored import StoredRun
from harness.tasks.metrics import METRICS, REPORTED


def print_details(run: StoredRun, margin: float) -> None:
    rows = run.table[run.table["status"] == "ok"]
    paired = ["difference", "p_value", "p_better", "p_equivalent", "p_worse"]
    print_table(
        f"Against the leader (equivalent: within {margin:g})",
        ["Family", ">Difference", ">p", ">P(better)", ">P(equivalent)", ">P(worse)"],
        standings.comparisons(run, margin)[["family", *paired]].to_numpy()[1:],
    )
    tuning = ["untuned_score", "score", "search_score", "fit_seconds", "predict_seconds"]
    print_table(
        "What tuning bought (the search score is optimistic)",
        ["Family", ">Untuned", ">Nested", ">Search", ">Fit s", ">Predict s"],
        rows[["family", *tuning]].to_numpy(),
    )
    for title, names in (("Every metric", REPORTED[:6]), ("", REPORTED[6:])):
        headers = ["Family", *(f">{METRICS[name].short_name or name}" for name in names)]
        print_table(title or "continued", headers, rows[["family", *names]].to_numpy())
    params = (json.loads(recipe)["params"].items() for recipe in rows["recipe"])
    words = (", ".join(f"{name}={value}" for name, value in each) for each in params)
    print_table("Final recipes", ["Family", "Choices"], zip(rows["family"], words, strict=True))


def print_comparison(comparison: Ranking) -> None:
    rows = comparison.table
    print_table(
        f"{comparison.metric.name} on {comparison.scores.shape[1]} datasets",
        ["Family", ">Mean rank", ">Wins", ">Ties", ">Losses", ">Failed", ">p (vs first)"],
        (
            (r.family, f"{r.mean_rank:.2f}", r.wins, r.ties, r.losses, r.failed, r.p_value)
            for r in rows.itertuples()
        ),
    )
    screen = console()
    screen.print(f"\n{plain(comparison.verdict)}", style="bold")
    for note in comparison.notes:
        screen.print(plain(note), style="dim")
