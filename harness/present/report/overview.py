"""Figures that compare families."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from harness.present.report.diagram import critical_difference as critical_difference
from harness.present.report.style import BLUE, GREY, ORANGE, axes, styled


def _color(row: pd.Series) -> str:
    return ORANGE if pd.isna(row["rank"]) else BLUE if row["tied"] else GREY


@styled
def scores(rows: pd.DataFrame, metric: str) -> Figure:
    rows = rows[(rows["status"] == "ok") & (rows["family"] != "baseline")].reset_index()
    figure, plot = axes("Score, with 95% interval", metric, size=(4.8, max(3.6, 0.27 * len(rows))))
    for position, row in rows.iterrows():
        plot.plot([row["score_low"], row["score_high"]], [position] * 2, color=_color(row), lw=1.5)
        plot.plot(row["score"], position, "o", color=_color(row))
    plot.set_yticks(rows.index, rows["family"])
    plot.locator_params(axis="x", nbins=5)
    plot.invert_yaxis()
    return figure


@styled
def cost(rows: pd.DataFrame, metric: str) -> Figure:
    rows = rows[rows["rank"].notna()].sort_values("score")
    figure, plot = axes("Score against cost", "seconds to fit and predict one fold", metric)
    seconds = (rows["fit_seconds"] + rows["predict_seconds"]).clip(lower=1e-4)
    plot.scatter(seconds, rows["score"], c=[_color(row) for _, row in rows.iterrows()], zorder=2)
    gap, height = (rows["score"].max() - rows["score"].min()) / 16, -float("inf")
    for family, x, score in zip(rows["family"], seconds, rows["score"], strict=True):
        height = max(score, height + gap)  # labels in a column, so that close scores stay legible
        line = {"arrowstyle": "-", "color": "#d5d9de", "lw": 0.7, "relpos": (0, 0.5)}
        plot.annotate(
            family,
            (x, score),
            (1.02, height),
            textcoords=("axes fraction", "data"),
            arrowprops=line,
            va="center",
            fontsize=8,
        )
    plot.update_datalim([(seconds.iloc[0], height)])
    plot.set_xscale("log")
    plot.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    if seconds.max() < 20 * seconds.min():
        plot.set_xscale("linear")
    return figure
