"""A table of text as Markdown, LaTeX or HTML, in which users' text stays text."""

import html
import json
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import pandas as pd

from harness.portable.readers import write_csv
from harness.present.terminal.console import plain

LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "`": r"\textasciigrave{}",
    "|": r"\textbar{}",
    "[": "{[}",  # these two would be read as options of the line break before them
    "*": "{*}",
    "-": "-{}",  # before another, with which it would make a dash
}
MOST_LATEX_COLUMNS = 6  # more are shrunk to the width of the page


@dataclass(frozen=True)
class Document:
    """`names` is the column that is aligned left, and `bold` has positions of (row, column)."""

    title: str
    cells: pd.DataFrame
    names: str
    notes: list[str]
    bold: Collection[tuple[int, int]] = ()

    def _rows(self, escaped: Callable[[str], str], bolder: str) -> list[list[str]]:
        """The header, then the body."""
        body = [list(map(escaped, row)) for row in self.cells.to_numpy()]
        for row, column in self.bold:
            body[row][column] = bolder.format(body[row][column])
        return [list(map(escaped, self.cells.columns)), *body]

    def markdown(self) -> str:
        header, *body = self._rows(_for_markdown, "**{}**")
        rule = ["---" if name == self.names else "--:" for name in self.cells]
        lines = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *body))
        title = f"**{_for_markdown(self.title)}**"
        return "\n\n".join([title, lines, *map(_for_markdown, self.notes)]) + "\n"

    def latex(self) -> str:
        header, *body = (" & ".join(r) + r" \\" for r in self._rows(_for_latex, r"\textbf{{{}}}"))
        sides = "".join("l" if name == self.names else "r" for name in self.cells)
        tabular = [rf"\begin{{tabular}}{{{sides}}}", r"\hline", header, r"\hline", *body]
        tabular += [r"\hline", r"\end{tabular}"]
        if len(sides) > MOST_LATEX_COLUMNS:
            tabular = [r"\resizebox{\linewidth}{!}{% needs \usepackage{graphicx}", *tabular, "}"]
        caption = _for_latex(" ".join([f"{self.title}.", *self.notes]))
        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{caption}}}",
            r"\smallskip",
            *tabular,
        ]
        return "\n".join([*lines, r"\end{table}"]) + "\n"

    def html(self) -> str:
        first, *rest = map(html.escape, self.notes)
        return (
            f"<h4>{html.escape(self.title)}</h4>{self.cells.to_html(index=False, border=0)}"
            f"<p><b>{first}</b></p><p><small>{'<br>'.join(rest)}</small></p>"
        )

    def styled(self, style: str) -> str:
        return {"markdown": self.markdown, "latex": self.latex, "html": self.html}[style]()


def as_data(rows: pd.DataFrame, style: str) -> str:
    """CSV or JSON, with every digit. JSON has no infinity, so there an open end is null."""
    if style == "csv":
        return str(write_csv(rows))
    is_known = rows.notna() & ~rows.isin([float("inf"), float("-inf")])
    records = rows.astype(object).where(is_known, None).to_dict("records")
    return json.dumps(records, indent=2, ensure_ascii=False) + "\n"


def _for_markdown(text: str) -> str:
    return re.sub(r"([\\`*\[\]|<>&#!~$]|\b_|_\b)", r"\\\1", plain(text))


def _for_latex(text: str) -> str:
    return re.sub(
        r"[\\~^<>|`[*&%$#_{}]|-(?=-)", lambda m: LATEX.get(m[0], "\\" + m[0]), plain(text)
    )
