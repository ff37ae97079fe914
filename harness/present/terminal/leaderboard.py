"""The leaderboard as people read it."""

import numpy as np
import pandas as pd
from rich.cells import cell_len
from rich.console import Group
from rich.text import Text

from harness.config.options import DEFAULT_MARGIN
from harness.present import advice
from harness.present.standings import full_table, verdict
from harness.present.terminal.commands import next_command
from harness.present.terminal.console import WIDTH, plain, table
from harness.store.stored import StoredRun

MEANINGS = {
    "auto": "each fold's own pick",
    "blend": "an average",
    "baseline": "ignores the features",
}
OPTIONAL = ("Trials", "Threshold", "CPU s", "Untuned")  # dropped in this order, to fit the screen
LONGEST_HEADER = 8
LONGEST_REASON = 200


def heading(run: StoredRun) -> str:
    metric, positive = run.metric, run.target.positive_name
    words = f"{run.name}: {metric.name}"
    if floor := run.settings.min_recall:
        words += f" at a recall of {floor:g} or more"
    if positive:
        words += f" (positive: {positive})"
    elif metric.is_macro:
        words += " (macro)"
    return f"{words}, lower is better" if metric.is_lower_better else words


def score_header(run: StoredRun) -> str:
    return run.metric.name if len(run.metric.name) <= LONGEST_HEADER else "Score"


def number(value: float, spec: str = ".4f") -> str:
    return "" if pd.isna(value) else format(value, spec)


def interval(low: float, high: float) -> str:
    """Rounded outwards, so that it holds the score as printed."""
    if pd.isna(low):
        return ""
    low, high = np.floor(round(low * 1000, 6)) / 1000, np.ceil(round(high * 1000, 6)) / 1000
    return f"{low:.3f} to {high:.3f}" if low < 0 else f"{low:.3f}-{high:.3f}"


def _gap(value: float) -> str:
    """Three decimals, or as many as it takes not to look like zero."""
    if round(value, 3) or not value:
        return f"{value:.3f}"
    return np.format_float_positional(value, precision=1, fractional=False)


def _behind(row: pd.Series) -> str:
    """How far behind the best a row is. The range starts above zero only if it has no star."""
    is_compared = pd.notna(row["rank"]) or row["family"] == "baseline"
    if not is_compared or not -np.inf < row["difference_low"] < 0:
        return ""
    most = _gap(-row["difference_low"])
    if row["difference_high"] >= 0:
        return f"up to {most}"
    return f"{_gap(-row['difference_high'])}-{most}"


def _has_stars(rows: pd.DataFrame) -> bool:
    """Stars on every family, or on the only one, would say nothing."""
    return not rows.loc[rows["rank"].notna(), "tied"].all()


def readable(run: StoredRun, margin: float = DEFAULT_MARGIN) -> pd.DataFrame:
    """A few columns, as text."""
    rows = full_table(run, margin)
    has_stars, is_cut = _has_stars(rows), (rows["threshold"].dropna() != 0.5).any()
    cells = pd.DataFrame(
        {
            "#": "" if pd.isna(row["rank"]) else str(row["rank"]),
            "Family": f"{row['family']} *" if has_stars and row["tied"] else row["family"],
            score_header(run): number(row["score"]) or row["status"],
            "95% interval": interval(row["score_low"], row["score_high"]),
            "Behind by": _behind(row),
            "Untuned": number(row["untuned_score"]),
            "By group": number(row["group_score"]),
            "Threshold": number(row["threshold"], ".3g") if is_cut else "",
            "Trials": str(row["trials"] or ""),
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
    reached = run.metadata["trials_reached"]
    if settings.time_limit and (reached < settings.trials or settings.exhaustive):
        notes.append(f"Within the time limit each search reached {reached} trials.")
    return notes + troubles(run)


def troubles(run: StoredRun) -> list[str]:
    """Whatever has no result, and why: families, untuned models and trials."""
    unscored = run.table[run.table["status"] != "ok"]
    notes = [f"{row.family} {row.status}: {row.reason}" for row in unscored.itertuples()]
    scored = run.table[run.table["status"] == "ok"]
    for reason, own in scored.groupby("untuned_reason", sort=False):
        names = advice.listed(list(own["family"]))
        notes.append(f"No Untuned score for {names}: {_shortened(str(reason))}")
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


def answer(run: StoredRun, margin: float) -> Group:
    """What the screen ends with."""
    lines = [Text(), Text(plain(verdict(run, margin)), style="bold")]
    if advice.beats_baseline(full_table(run, margin)):
        lines.append(Text(next_command(run, "export", "-o best.py")))
    elif run.ranked:
        lines.append(Text(next_command(run, "report", "-o report.html")))
    return Group(*lines)
