"""Put the tables and figures of some runs on one self-contained page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from harness.errors import RunError
from harness.metrics import REPORTED
from harness.rank.across import compare
from harness.report import curves, explain
from harness.report.methods import methods, spaces
from harness.report.style import svg
from harness.results.board import Leaderboard
from harness.settings import DEFAULT_MARGIN
from harness.show import leaderboard

COLUMNS_SHOWN = 20
LONGEST_CELL = 400
DETAILS = {
    "Against the leader": {
        "difference": "Difference",
        "difference_low": "From",
        "difference_high": "To",
        "p_value": "p",
        "p_better": "P(better)",
        "p_equivalent": "P(equivalent)",
        "p_worse": "P(worse)",
    },
    "What tuning bought": {
        "untuned_score": "Untuned",
        "score": "Tuned (nested)",
        "search_score": "Search (optimistic)",
        "fit_seconds": "Fit s",
        "predict_seconds": "Predict s",
    },
}


def _drawn(*figures: Figure | None) -> list[Markup]:
    return [Markup(svg(figure)) for figure in figures if figure is not None]


def _cell(value: Any) -> str:
    if not pd.api.types.is_scalar(value) or pd.notna(value):
        text = f"{value:.4f}" if isinstance(value, float) else str(value)
        return text if len(text) <= LONGEST_CELL else text[:LONGEST_CELL] + "…"
    return ""


def _overview(board: Leaderboard, margin: float) -> dict[str, Any]:
    rows = leaderboard.full_table(board, margin).query("status == 'ok'")
    details = {**DETAILS, "Every metric": {name: name for name in REPORTED}}
    return {
        "board": board,
        "heading": leaderboard.heading(board),
        "table": leaderboard.readable(board, margin),
        "footnotes": leaderboard.footnotes(board) + board.metadata["notes"],
        "details": {
            title: rows[["family", *names]].rename(columns={"family": "Family", **names})
            for title, names in details.items()
        },
        "methods": methods(board),
        "spaces": spaces(board),
    }


def _from_results(board: Leaderboard) -> dict[str, Any]:
    plots = board.plots
    return {
        "overview": _drawn(plots.scores(), plots.cost()),
        "curves": _drawn(
            plots.roc(),
            plots.precision_recall(),
            plots.thresholds(),
            plots.calibration(),
            plots.lift(),
        ),
        "confusion": _drawn(plots.confusion()),
        "per_class": curves.per_class(plots.held_out()),
        "mistakes": curves.confident_mistakes(plots.held_out()),
        "search": _drawn(plots.history(), plots.parameter_importance()),
        "parameters": _drawn(plots.parameters()),
    }


def _from_data(board: Leaderboard, mistakes: pd.DataFrame) -> dict[str, Any]:
    """What needs the training data or the declarations, which a moved run may lack."""
    plots, found = board.plots, dict[str, Any]()
    try:
        found["script"] = board.best.script()
        schema, table = board.origin.schema, board.origin.dataset.table
        shown = [*schema.names("identifier"), *schema.inputs][:COLUMNS_SHOWN]
        contents = table.loc[mistakes["Row"], [name for name in shown if name in table]]
        contents = contents.map(lambda v: f"{v:g}" if isinstance(v, float) and v == v else v)
        found["mistakes"] = pd.concat([mistakes, contents.reset_index(drop=True)], axis=1)
        found["maps"] = _drawn(plots.error_map(), plots.boundary())
        found["reliance"] = _drawn(plots.importance(), plots.words())
        if "tree" in board.ranked and (tree := explain.tuned_tree(board["tree"])):
            found |= {"rules": tree[0], "tree": _drawn(tree[1])}
    except RunError as error:
        found["absent"] = str(error)
    return found


def _section(board: Leaderboard, margin: float) -> dict[str, Any]:
    section = _overview(board, margin)
    if board.ranked:
        section |= _from_results(board)
        section |= _from_data(board, section["mistakes"])
    return section


def _across(boards: Sequence[Leaderboard]) -> dict[str, Any]:
    if len(boards) < 2:
        return {}
    try:
        comparison = compare(*boards)
    except RunError as error:
        return {"refusal": str(error)}
    scores = comparison.scores.loc[comparison.table["family"]].reset_index()
    table = comparison.table.drop(columns=["metric", "friedman_p"])
    return {
        "comparison": comparison,
        "tables": [table, scores],
        "diagram": _drawn(comparison.diagram()),
    }


def write_report(
    boards: Leaderboard | Sequence[Leaderboard], path: str | Path, margin: float = DEFAULT_MARGIN
) -> Path:
    """Write one HTML file that works offline. It reads stored runs and repeats no search."""
    boards = [boards] if isinstance(boards, Leaderboard) else boards
    environment = Environment(
        loader=PackageLoader("harness.report", "."), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["cell"] = _cell
    with threadpool_limits(1):
        sections = [_section(board, margin) for board in boards]
    page = environment.get_template("page.html").render(
        runs=sections, across=_across(boards), margin=margin
    )
    Path(path).write_text(page, "utf-8")
    return Path(path)
