"""A family's scores by subgroup, for the screen or a document."""

import pandas as pd
from rich.console import Group
from rich.text import Text

from harness.present import terms
from harness.present.subgroups import by_subgroup
from harness.present.terminal.console import plain, titled_table
from harness.present.terminal.documents import Document, as_data
from harness.present.terminal.formats import DATA_STYLES
from harness.present.terminal.leaderboard import heading, score_header
from harness.store.stored import StoredRun

NAMES = "Subgroup"


def _document(run: StoredRun, column: str, family: str | None) -> Document:
    name = run.row(family)["family"]
    rows, digits = by_subgroup(run, column, name), terms.digits_of(run)
    cells = pd.DataFrame(
        {
            NAMES: row.subgroup,
            "Rows": f"{row.rows:,}",
            score_header(run): digits.score(row.score),
            "95% interval": digits.interval(row.score_low, row.score_high),
        }
        for row in rows.itertuples()
    )
    notes = ["Each subgroup's held-out predictions are pooled over the folds."]
    if rows["score"].hasnans:
        why = ", as when it lacks a class" if run.target.names else ""
        notes.append(f"Blank: the subgroup's {run.metric.name} is undefined{why}.")
    if run.target.weight:
        notes.append("Scores follow the weights; Rows counts each row once.")
    return Document(f"{heading(run)}; {name} by {column}", cells, NAMES, notes)


def renderable(run: StoredRun, column: str, family: str | None) -> Group:
    document = _document(run, column, family)
    headers = [name if name == NAMES else f">{name}" for name in document.cells]
    return Group(
        Text(plain(document.title) + "\n", style="bold"),
        titled_table("", headers, document.cells.to_numpy()),
        Text("\n" + "\n".join(map(plain, document.notes)), style="dim"),
    )


def formatted(run: StoredRun, column: str, family: str | None, style: str) -> str:
    """Without a family, CSV and JSON have every row of the leaderboard that has a score."""
    if style in DATA_STYLES:
        return as_data(by_subgroup(run, column, family), style)
    return _document(run, column, family).styled(style)
