"""The leaderboard as text for other programs and documents."""

import html
import io
import json
import re

import pandas as pd

from harness.errors import SettingsError, unknown
from harness.portable.readers import write_csv
from harness.present import standings
from harness.present.terminal import leaderboard
from harness.present.terminal.console import console, plain
from harness.store.stored import StoredRun

STYLES = ("table", "csv", "json", "markdown", "latex", "html")
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def formatted(run: StoredRun, style: str, margin: float) -> str:
    if style not in STYLES:
        raise SettingsError(unknown("format", style, STYLES))
    if style == "table":
        text = io.StringIO()
        screen = console(file=text, force_terminal=False, force_jupyter=False)
        screen.print(leaderboard.renderable(run, margin))
        return "".join(line.rstrip() + "\n" for line in text.getvalue().splitlines())
    if style in ("csv", "json"):
        rows = leaderboard.full_table(run, margin)
        return write_csv(rows) if style == "csv" else _json(rows)
    cells, title = leaderboard.readable(run, margin), leaderboard.heading(run)
    notes = [standings.verdict(run), *leaderboard.footnotes(run)]
    return {"markdown": _markdown, "latex": _latex, "html": _html}[style](title, cells, notes)


def _json(rows: pd.DataFrame) -> str:
    records = rows.astype(object).where(rows.notna(), None).to_dict("records")
    for record in records:
        record["recipe"] = record["recipe"] and json.loads(record["recipe"])
    return json.dumps(records, indent=2, ensure_ascii=False) + "\n"


def _markdown(title: str, cells: pd.DataFrame, notes: list[str]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*\[\]|<>&#!~$]|\b_|_\b)", r"\\\1", plain(text))

    rule = ["---" if name == "Family" else "--:" for name in cells]
    rows = [list(map(escaped, row)) for row in (cells.columns, *cells.to_numpy())]
    lines = [f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:])]
    return "\n\n".join([f"**{escaped(title)}**", "\n".join(lines), *map(escaped, notes)]) + "\n"


def _latex(title: str, cells: pd.DataFrame, notes: list[str]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\~^&%$#_{}]", lambda m: LATEX.get(m[0], "\\" + m[0]), plain(text))

    header, *body = (
        " & ".join(map(escaped, r)) + r" \\" for r in (cells.columns, *cells.to_numpy())
    )
    sides = "".join("l" if name == "Family" else "r" for name in cells)
    caption = escaped(" ".join([f"{title}.", *notes]))
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{{sides}}}",
    ]
    lines += [r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def _html(title: str, cells: pd.DataFrame, notes: list[str]) -> str:
    verdict, *rest = map(html.escape, notes)
    return (
        f"<h4>{html.escape(title)}</h4>{cells.to_html(index=False, border=0)}"
        f"<p><b>{verdict}</b></p><p><small>{'<br>'.join(rest)}</small></p>"
    )
