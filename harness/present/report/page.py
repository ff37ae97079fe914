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
from harness.present import standings
from harness.present.across import rank_runs
from harness.present.report import curves, explain
from harness.present.report.methods import methods, spaces
from harness.present.report.overview import critical_difference
from harness.present.report.plots import Plots
from harness.present.report.style import svg
from harness.present.terminal import leaderboard
from harness.recipe.recipe import Recipe
from harness.store.stored import StoredRun
from harness.tasks.metrics import REPORTED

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


def _overview(run: StoredRun, margin: float) -> dict[str, Any]:
    rows = leaderboard.full_table(run, margin).query("status == 'ok'")
    details = {**DETAILS, "Every metric": {name: name for name in REPORTED}}
    return {
        "board": run,
        "verdict": standings.verdict(run),
        "heading": leaderboard.heading(run),
        "table": leaderboard.readable(run, margin),
        "footnotes": leaderboard.footnotes(run) + run.metadata["notes"],
        "details": {
            title: rows[["family", *names]].rename(columns={"family": "Family", **names})
            for title, names in details.items()
        },
        "methods": methods(run),
        "spaces": spaces(run),
    }


def _from_results(run: StoredRun, plots: Plots) -> dict[str, Any]:
    return {
        "best": Recipe.loads(run.row()["recipe"]),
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


def _from_data(run: StoredRun, plots: Plots, mistakes: pd.DataFrame) -> dict[str, Any]:
    """What needs the training data or the declarations, which a moved run may lack."""
    best, found = run.row(), dict[str, Any]()
    try:
        found["script"] = run.origin.script(
            Recipe.loads(best["recipe"]), run.description(best["family"])
        )
        schema, table = run.origin.schema, run.origin.dataset.table
        shown = [*schema.names("identifier"), *schema.inputs][:COLUMNS_SHOWN]
        contents = table.loc[mistakes["Row"], [name for name in shown if name in table]]
        contents = contents.map(lambda v: f"{v:g}" if isinstance(v, float) and v == v else v)
        found["mistakes"] = pd.concat([mistakes, contents.reset_index(drop=True)], axis=1)
        found["maps"] = _drawn(plots.error_map(), plots.boundary())
        found["reliance"] = _drawn(plots.importance(), plots.words())
        if tree := explain.tuned_tree(run):
            found |= {"rules": tree[0], "tree": _drawn(tree[1])}
    except RunError as error:
        found["absent"] = str(error)
    return found


def _section(run: StoredRun, margin: float) -> dict[str, Any]:
    section = _overview(run, margin)
    if run.ranked:
        plots = Plots(run)
        section |= _from_results(run, plots)
        section |= _from_data(run, plots, section["mistakes"])
    return section


def _across(runs: Sequence[StoredRun]) -> dict[str, Any]:
    if len(runs) < 2:
        return {}
    try:
        comparison = rank_runs(runs)
    except RunError as error:
        return {"refusal": str(error)}
    scores = comparison.scores.loc[comparison.table["family"]].reset_index()
    table = comparison.table.drop(columns=["metric", "friedman_p"])
    return {
        "comparison": comparison,
        "tables": [table, scores],
        "diagram": _drawn(critical_difference(comparison)),
    }


def write_page(runs: Sequence[StoredRun], path: Path, margin: float) -> Path:
    environment = Environment(
        loader=PackageLoader("harness.present.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
    )
    environment.filters["cell"] = _cell
    with threadpool_limits(1):
        sections = [_section(run, margin) for run in runs]
    page = environment.get_template("page.html").render(
        runs=sections, across=_across(runs), margin=margin
    )
    path.write_text(page, "utf-8")
    return path
