"""The longer answers: comparisons, every metric, and what `reproduce` found."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

from harness.metrics import REPORTED
from harness.show.console import console, plain, table

if TYPE_CHECKING:
    from harness.rank.across import Comparison
    from harness.results.board import Leaderboard
    from harness.results.reproduce import Reproduction

SHORT = {"average_precision": "avg_prec", "balanced_accuracy": "bal_acc"}


def _print(title: str, headers: list[str], rows: Iterable[Iterable[object]]) -> None:
    screen, made = console(), table(*headers)
    for row in rows:
        made.add_row(*("" if cell != cell else _cell(cell) for cell in row))
    screen.print(f"\n{title}" if title else "", style="bold", end="\n" if title else "")
    screen.print(made)


def _cell(value: object) -> str:
    return f"{value:.4f}" if isinstance(value, float) else plain(value)


def print_details(board: "Leaderboard", margin: float) -> None:
    rows = board.table[board.table["status"] == "ok"]
    paired = ["difference", "p_value", "p_better", "p_equivalent", "p_worse"]
    _print(
        f"Against the leader (equivalent: within {margin:g})",
        ["Family", ">Difference", ">p", ">P(better)", ">P(equivalent)", ">P(worse)"],
        board.comparisons(margin)[["family", *paired]].to_numpy()[1:],
    )
    tuning = ["untuned_score", "score", "search_score", "fit_seconds", "predict_seconds"]
    _print(
        "What tuning bought (the search score is optimistic)",
        ["Family", ">Untuned", ">Nested", ">Search", ">Fit s", ">Predict s"],
        rows[["family", *tuning]].to_numpy(),
    )
    for title, names in (("Every metric", REPORTED[:6]), ("", REPORTED[6:])):
        headers = ["Family", *(f">{SHORT.get(name, name)}" for name in names)]
        _print(title or "continued", headers, rows[["family", *names]].to_numpy())
    params = (json.loads(recipe)["params"].items() for recipe in rows["recipe"])
    words = (", ".join(f"{name}={value}" for name, value in each) for each in params)
    _print("Final recipes", ["Family", "Choices"], zip(rows["family"], words, strict=True))


def print_reproduction(reproduction: "Reproduction") -> None:
    _print(
        "",
        ["Check", ">Stored", ">Refitted", ">Largest gap", ""],
        (
            (c.what, c.stored, c.found, f"{c.gap:.1g}", "ok" if c.matches else "DIFFERS")
            for c in reproduction.checks
        ),
    )
    console().print(f"\n{plain(reproduction.conclusion)}", style="bold")


def print_comparison(comparison: "Comparison") -> None:
    rows = comparison.table
    _print(
        f"{comparison.metric} on {comparison.scores.shape[1]} datasets",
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
