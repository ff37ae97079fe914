"""Figures that compare families."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from harness.present.report.style import BLUE, GREY, ORANGE, axes, styled
from harness.stats.across import Ranking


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


@styled
def critical_difference(comparison: Ranking) -> Figure:
    ranks = comparison.table.set_index("family")["mean_rank"]
    names, pairs = list(ranks.index), comparison.pairs
    different = {(row.family, row.rival) for row in pairs[pairs["differ"]].itertuples()}
    runs: list[tuple[int, int]] = []
    for first in range(len(names)):
        last = first
        while last + 1 < len(names) and not any(
            (n, names[last + 1]) in different for n in names[first : last + 1]
        ):
            last += 1
        runs += [(first, last)] if last > max(first, runs[-1][1] if runs else 0) else []
    half, top = (len(names) + 1) // 2, 1 + 0.5 * len(runs)
    figure, plot = axes(
        "Mean rank; a bar joins families not shown to differ", size=(8, 1.4 + 0.28 * (half + top))
    )
    for position, (name, rank) in enumerate(ranks.items()):
        is_left = position < half
        depth, edge = (
            top + min(position, len(names) - 1 - position),
            0.8 if is_left else len(names) + 0.2,
        )
        plot.plot([rank, rank, edge], [0, depth, depth], color=GREY, lw=1, clip_on=False)
        plot.text(
            edge, depth, f" {name} ({rank:.2f}) ", ha="right" if is_left else "left", va="center"
        )
    for level, (first, last) in enumerate(runs):
        plot.plot(
            ranks.iloc[[first, last]] + [-0.04, 0.04], [0.6 + 0.5 * level] * 2, color=BLUE, lw=4
        )
    plot.set(
        xlim=(0.8, len(names) + 0.2),
        ylim=(top + half, 0),
        yticks=[],
        xticks=range(1, len(names) + 1),
    )
    plot.xaxis.tick_top()
    plot.spines[["left", "bottom"]].set_visible(False)
    plot.spines["top"].set_visible(True)
    return figure
