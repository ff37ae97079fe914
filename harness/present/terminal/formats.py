"""The leaderboard as text for other programs and documents."""

import json

from harness.errors import SettingsError, unknown
from harness.present import standings
from harness.present.terminal import leaderboard
from harness.present.terminal.console import as_text
from harness.present.terminal.documents import Document, as_data
from harness.store.stored import StoredRun

DATA_STYLES = ("csv", "json")
STYLES = ("table", *DATA_STYLES, "markdown", "latex", "html")


def require_style(style: str) -> None:
    if style not in STYLES:
        raise SettingsError(unknown("format", style, STYLES))


def formatted(run: StoredRun, style: str, margin: float) -> str:
    require_style(style)
    if style == "table":
        return as_text(leaderboard.renderable(run, margin), leaderboard.answer(run, margin))
    if style in DATA_STYLES:
        rows = standings.full_table(run, margin)
        if style == "json":
            rows["recipe"] = rows["recipe"].astype(object).map(json.loads, na_action="ignore")
        return as_data(rows, style)
    notes = [standings.verdict(run, margin), *leaderboard.footnotes(run)]
    cells = leaderboard.readable(run, margin)
    return Document(leaderboard.heading(run), cells, "Family", notes).styled(style)
