"""The leaderboard as people read it."""

import json
import math

import pandas as pd
from rich.cells import cell_len
from rich.console import Group
from rich.text import Text

from harness.base.calls import given_in
from harness.config.options import BASELINE, DEFAULT_MARGIN
from harness.present import advice, terms
from harness.present.report.wording import counted
from harness.present.standings import full_table, verdict
from harness.present.terminal.commands import next_command
from harness.present.terminal.console import WIDTH, plain, table
from harness.stats.digits import Digits, span
from harness.store.stored import StoredRun
from harness.tasks.classification.measures import Decisions

MEANINGS = {
    "auto": "each fold's own pick",
    "blend": "an average",
    BASELINE: "ignores the features",
}
# Dropped in this order, to fit the screen.
OPTIONAL = ("Settings", "Trials", "Threshold", "CPU s", "Untuned", "Behind by")
LONGEST_HEADER = 8
LONGEST_REASON = 200


def heading(run: StoredRun) -> str:
    metric, positive = run.metric, run.target.positive_name
    words = f"{run.name}: {metric.name}"
    if floor := run.settings.min_recall:
        words += f" at a recall of {floor:g} or more"
    if positive and metric.needs is Decisions:  # a user's metric may count either class as positive
        words += f" (thresholds are for: {positive})"
    elif positive:
        words += f" (positive: {positive})"
    elif metric.is_macro:
        words += " (macro)"
    if weight := run.target.weight:
        words += f", weighted by {weight.column}"
    return f"{words}, lower is better" if metric.is_lower_better else words


def score_header(run: StoredRun) -> str:
    return run.metric.name if len(run.metric.name) <= LONGEST_HEADER else "Score"


def number(value: float, spec: str) -> str:
    return "" if pd.isna(value) else format(value, spec)


def _behind(row: pd.Series, digits: Digits) -> str:
    """How far behind the best a row is. The range starts above zero only if it has no star."""
    is_compared = pd.notna(row["rank"]) or row["family"] == BASELINE
    if not is_compared or not -math.inf < row["difference_low"] < 0:
        return ""
    most = digits.gap(-row["difference_low"])
    if row["difference_high"] >= 0:
        return f"up to {most}"
    return span(digits.gap(-row["difference_high"]), most)


def _tested(row: pd.Series, digits: Digits) -> str:
    return "failed" if pd.notna(row["test_reason"]) else digits.score(row["test_score"])


def _threshold(row: pd.Series) -> str:
    """A user's estimator that gives its own labels has a rule that the run does not know."""
    if pd.isna(row["threshold"]) or json.loads(row["recipe"]).get("own_decisions"):
        return ""
    return f"{row['threshold']:.3g}"


def _searched(row: pd.Series) -> dict[str, str]:
    """A trial may compare many settings. Older runs counted only the trials."""
    if pd.isna(row["settings"]):
        return {"Trials": str(row["trials"] or "")}
    return {"Settings": f"{row['settings']:,}" if row["settings"] else ""}


def _has_stars(rows: pd.DataFrame) -> bool:
    """Stars on every family, or on the only one, would say nothing."""
    return not rows.loc[rows["rank"].notna(), "tied"].all()


def readable(run: StoredRun, margin: float = DEFAULT_MARGIN) -> pd.DataFrame:
    """A few columns, as text."""
    rows, digits = full_table(run, margin), terms.digits_of(run)
    has_stars, is_cut = _has_stars(rows), (rows["threshold"].dropna() != 0.5).any()
    cells = pd.DataFrame(
        {
            "#": "" if pd.isna(row["rank"]) else str(row["rank"]),
            "Family": f"{row['family']} *" if has_stars and row["tied"] else row["family"],
            score_header(run): digits.score(row["score"]) or row["status"],
            "95% interval": digits.interval(row["score_low"], row["score_high"]),
            "Behind by": _behind(row, digits),
            "Test": _tested(row, digits),
            "Untuned": digits.score(row["untuned_score"]),
            "By group": digits.score(row["group_score"]),
            "Threshold": _threshold(row) if is_cut else "",
            **_searched(row),
            "CPU s": "" if row["family"] in MEANINGS else number(row["cpu_seconds"], ".1f"),
        }
        for _, row in rows.iterrows()
    )
    return cells.loc[:, (cells != "").any()]


def footnotes(run: StoredRun) -> list[str]:
    rows, settings, notes = full_table(run), run.settings, []
    if _has_stars(rows):
        notes.append("* may be the best, judged on the same rows, where shared luck cancels out.")
    if meanings := [f"{n}: {what}." for n, what in MEANINGS.items() if n in set(rows["family"])]:
        notes.append(" ".join(meanings))
    notes += filter(None, [advice.on_stars_out_of_order(rows), advice.on_auto(rows)])
    if run.ranked and (tested := run.metadata.get("test_rows")):
        notes.append(
            f"Test: each final model on the {tested:,} rows of the test set. No choice depends on "
            f"it, and the ranking is by {terms.ranked_by(run)}."
        )
    reached = run.metadata["trials_reached"]
    if run.ranked and settings.time_limit and (reached < settings.trials or settings.exhaustive):
        notes.append(f"The time limit allowed each search up to {counted(reached, 'trial')}.")
    return notes + terms.notes_on_ranking(run) + troubles(run)


def troubles(run: StoredRun) -> list[str]:
    """Whatever has no result, and why: families, untuned and tested models, and trials."""
    unscored = run.table[run.table["status"] != "ok"]
    notes = [f"{row.family} {row.status}: {row.reason}" for row in unscored.itertuples()]
    scored = run.table[run.table["status"] == "ok"]
    for header, column in (("Untuned", "untuned_reason"), ("Test", "test_reason")):
        for reason, own in scored.groupby(column, sort=False):
            names = advice.listed(list(own["family"]))
            notes.append(f"No {header} score for {names}: {_shortened(str(reason))}")
    for family, trials in run.trials[run.trials["family"].isin(run.ranked)].groupby("family"):
        if len(reasons := trials.loc[trials["state"] == "failed", "reason"]):
            notes.append(
                f"{family}: {len(reasons)} of {len(trials)} trials failed. "
                f"The first: {_shortened(str(reasons.iloc[0]))}"
            )
    return notes


def _shortened(reason: str) -> str:
    return reason if len(reason) <= LONGEST_REASON else f"{reason[:LONGEST_REASON]}..."


def _fitted(cells: pd.DataFrame) -> pd.DataFrame:
    for optional in OPTIONAL:
        widths = [max(map(cell_len, [name, *cells[name]])) + 2 for name in cells]
        if sum(widths) > WIDTH + 2:
            cells = cells.drop(columns=optional, errors="ignore")
    return cells


def renderable(run: StoredRun, margin: float) -> Group:
    """The table and its notes."""
    cells = _fitted(readable(run, margin))
    made = table(*(name if name == "Family" else f">{name}" for name in cells))
    ranked = len(run.ranked)
    for position, row in enumerate(cells.itertuples(index=False)):
        style = "dim" if position >= ranked else None
        made.add_row(*map(plain, row), style=style, end_section=position == ranked - 1)
    if ranked:
        made.rows[0].style = "bold"
    return Group(
        Text(plain(heading(run)), style="bold"),
        Text(plain(f"{run.metadata['rows']:,} rows, {run.splitting}") + "\n"),
        made,
        Text(),
        *(Text(plain(note), style="dim") for note in footnotes(run)),
    )


def _how_to_export(run: StoredRun) -> str:
    if given_in(json.loads(run.row()["recipe"])):  # an object that only its own program has
        return 'Next, in Python: board.best.export("best.py")'
    return next_command(run, "export", "-o best.py")


def answer(run: StoredRun, margin: float) -> Group:
    """What the screen ends with."""
    lines = [Text(), Text(plain(verdict(run, margin)), style="bold")]
    if advice.beats_baseline(full_table(run, margin)):
        lines.append(Text(_how_to_export(run)))
    elif run.ranked:
        lines.append(Text(next_command(run, "report", "-o report.html")))
    return Group(*lines)
