"""The leaderboard as people read it."""

from typing import Any

import pandas as pd
from rich.console import Group
from rich.text import Text

from harness.present import standings
from harness.present.terminal.console import WIDTH, plain, table
from harness.store.stored import StoredRun

MEANINGS = {
    "auto": "the family chosen inside each fold",
    "blend": "a weighted average of families",
    "baseline": "class frequencies",
}


def heading(run: StoredRun) -> str:
    metric, positive = run.metric, run.target.positive_name
    words = f"{run.name}: {metric.name}"
    if positive:
        words += f" (positive: {positive})"
    elif metric.is_macro:
        words += " (macro)"
    return f"{words}, lower is better" if metric.is_lower_better else words


def full_table(run: StoredRun, margin: float) -> pd.DataFrame:
    """The stored table with its comparisons."""
    comparisons = standings.comparisons(run, margin).drop(columns="score")
    rows = run.table.drop(columns="resampled").merge(comparisons, on="family", how="left")
    lowest, highest = run.metric.bounds
    bounds = {c: rows[c].astype(float).clip(lowest, highest) for c in ("score_low", "score_high")}
    return rows.assign(**bounds, tied=rows["tied"].eq(True))


def _number(value: Any, digits: int = 4) -> str:
    return "" if pd.isna(value) else f"{value:.{digits}f}"


def readable(run: StoredRun, margin: float) -> pd.DataFrame:
    """A few columns, as text."""
    rows = full_table(run, margin)
    cells = [
        {
            "#": "" if pd.isna(row.rank) else f"{row.rank}",
            "Family": row.family + (" *" if row.tied else ""),
            run.metric.name if len(run.metric.name) <= 8 else "Score": _number(row.score)
            or row.status,
            "95% interval": f"{row.score_low:.3f}-{row.score_high:.3f}" * (row.status == "ok"),
            "Untuned": _number(row.untuned_score),
            "By group": _number(row.group_score),
            "Threshold": f"{row.threshold:.3g}" * bool(pd.notna(row.threshold) and _is_cut(run)),
            "Trials": f"{row.trials or ''}",
            "CPU s": _number(row.cpu_seconds, 1) * (row.family not in MEANINGS),
        }
        for row in rows.itertuples()
    ]
    found = pd.DataFrame(cells)
    return found.loc[:, (found != "").any()]


def _is_cut(run: StoredRun) -> bool:
    return bool((run.table["threshold"].dropna() != 0.5).any())


def footnotes(run: StoredRun) -> list[str]:
    rows, settings = run.table, run.metadata["settings"]
    notes = ["* not shown to differ from the leader, which is not proof of being as good."]
    notes *= len(run.ranked) > 0
    if settings["repeats"] == 1 and "stratified" in run.metadata["splitting"]:
        notes += ["  More --repeats tell more families apart."] * (len(run.ranked) > 1)
    if meanings := [f"{n}: {what}" for n, what in MEANINGS.items() if n in set(rows["family"])]:
        notes.append("; ".join(meanings) + ".")
    if run.target.positive_name and not _is_cut(run):
        notes.append("Labels are predicted at the threshold 0.5.")
    elif run.target.positive_name and settings["threshold"] is None:
        notes.append("Thresholds are tuned inside each fold; the final recipe's is shown.")
    reached = run.metadata["trials_reached"]
    if settings["time_limit"] and (reached < settings["trials"] or settings["exhaustive"]):
        notes.append(f"Within the time limit each study reached --trials {reached}.")
    failures = rows[rows["status"] != "ok"].itertuples()
    return notes + [f"{row.family} {row.status}: {row.reason}" for row in failures]


def renderable(run: StoredRun, margin: float) -> Group:
    cells = readable(run, margin)
    for optional in ("Untuned", "Trials"):  # both are in `show --details` or the other formats
        widths = [max(len(name), *map(len, cells[name])) + 2 for name in cells]
        cells = cells.drop(columns=optional, errors="ignore") if sum(widths) > WIDTH + 2 else cells
    made = table(*(name if name == "Family" else f">{name}" for name in cells))
    for position, row in enumerate(cells.itertuples(index=False)):
        is_ranked = position < len(run.ranked)
        made.add_row(
            *map(plain, row),
            style="bold" if is_ranked and position == 0 else "" if is_ranked else "dim",
            end_section=position == len(run.ranked) - 1,
        )
    return Group(
        Text(plain(heading(run)), style="bold"),
        Text(plain(f"{run.metadata['rows']:,} rows, {run.metadata['splitting']}\n").strip() + "\n"),
        made,
        Text("\n" + plain(standings.verdict(run)), style="bold"),
        *(Text(plain(note), style="dim") for note in footnotes(run)),
    )
