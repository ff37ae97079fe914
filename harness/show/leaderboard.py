"""The leaderboard as people read it."""

from typing import TYPE_CHECKING, Any

import pandas as pd
from rich.console import Group
from rich.text import Text

from harness.show.console import WIDTH, plain, table

if TYPE_CHECKING:
    from harness.results.board import Leaderboard

MEANINGS = {
    "auto": "the family chosen inside each fold",
    "blend": "a weighted average of families",
    "baseline": "class frequencies",
}
UNBOUNDED = {"log_loss": (0, None), "cost": (0, None), "mcc": (-1, 1)}


def heading(board: "Leaderboard") -> str:
    of = (
        f" (positive: {board.positive})" if board.positive else " (macro)" * _is_macro(board.metric)
    )
    lower = ", lower is better" if board.metric in ("log_loss", "cost") else ""
    return f"{board.name}: {board.metric}{of}{lower}"


def _is_macro(metric: str) -> bool:
    return metric in ("auc", "f1", "fbeta", "average_precision")


def full_table(board: "Leaderboard", margin: float) -> pd.DataFrame:
    """The stored table with its comparisons."""
    comparisons = board.comparisons(margin).drop(columns="score")
    rows = board.table.drop(columns="resampled").merge(comparisons, on="family", how="left")
    lowest, highest = UNBOUNDED.get(board.metric, (0, 1))
    bounds = {c: rows[c].astype(float).clip(lowest, highest) for c in ("score_low", "score_high")}
    return rows.assign(**bounds, tied=rows["tied"].eq(True))


def _number(value: Any, digits: int = 4) -> str:
    return "" if pd.isna(value) else f"{value:.{digits}f}"


def readable(board: "Leaderboard", margin: float) -> pd.DataFrame:
    """A few columns, as text."""
    rows = full_table(board, margin)
    cells = [
        {
            "#": "" if pd.isna(row.rank) else f"{row.rank}",
            "Family": row.family + (" *" if row.tied else ""),
            board.metric if len(board.metric) <= 8 else "Score": _number(row.score) or row.status,
            "95% interval": f"{row.score_low:.3f}-{row.score_high:.3f}" * (row.status == "ok"),
            "Untuned": _number(row.untuned_score),
            "By group": _number(row.group_score),
            "Threshold": f"{row.threshold:.3g}" * bool(pd.notna(row.threshold) and _is_cut(board)),
            "Trials": f"{row.trials or ''}",
            "CPU s": _number(row.cpu_seconds, 1) * (row.family not in MEANINGS),
        }
        for row in rows.itertuples()
    ]
    found = pd.DataFrame(cells)
    return found.loc[:, (found != "").any()]


def _is_cut(board: "Leaderboard") -> bool:
    return bool((board.table["threshold"].dropna() != 0.5).any())


def footnotes(board: "Leaderboard") -> list[str]:
    rows, settings = board.table, board.metadata["settings"]
    notes = ["* not shown to differ from the leader, which is not proof of being as good."]
    notes *= len(board.ranked) > 0
    if settings["repeats"] == 1 and "stratified" in board.metadata["splitting"]:
        notes += ["  More --repeats tell more families apart."] * (len(board.ranked) > 1)
    if meanings := [f"{n}: {what}" for n, what in MEANINGS.items() if n in set(rows["family"])]:
        notes.append("; ".join(meanings) + ".")
    if board.positive and not _is_cut(board):
        notes.append("Labels are predicted at the threshold 0.5.")
    elif board.positive and settings["threshold"] is None:
        notes.append("Thresholds are tuned inside each fold; the final recipe's is shown.")
    reached = board.metadata["trials_reached"]
    if settings["time_limit"] and (reached < settings["trials"] or settings["exhaustive"]):
        notes.append(f"Within the time limit each study reached --trials {reached}.")
    failures = rows[rows["status"] != "ok"].itertuples()
    return notes + [f"{row.family} {row.status}: {row.reason}" for row in failures]


def renderable(board: "Leaderboard", margin: float) -> Group:
    cells = readable(board, margin)
    for optional in ("Untuned", "Trials"):  # both are in `show --details` or the other formats
        widths = [max(len(name), *map(len, cells[name])) + 2 for name in cells]
        cells = cells.drop(columns=optional, errors="ignore") if sum(widths) > WIDTH + 2 else cells
    made = table(*(name if name == "Family" else f">{name}" for name in cells))
    for position, row in enumerate(cells.itertuples(index=False)):
        is_ranked = position < len(board.ranked)
        made.add_row(
            *map(plain, row),
            style="bold" if is_ranked and position == 0 else "" if is_ranked else "dim",
            end_section=position == len(board.ranked) - 1,
        )
    return Group(
        Text(plain(heading(board)), style="bold"),
        Text(
            plain(f"{board.metadata['rows']:,} rows, {board.metadata['splitting']}\n").strip()
            + "\n"
        ),
        made,
        Text("\n" + plain(board.verdict), style="bold"),
        *(Text(plain(note), style="dim") for note in footnotes(board)),
    )
