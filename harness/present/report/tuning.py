"""Figures of how a family's search went."""

import json
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from harness.present.report.style import BLUE, GREY, axes, short, styled
from harness.tasks.metrics import AnyMetric

PER_ROW = 4


def _best(values: Any, metric: AnyMetric) -> Any:
    return values.min() if metric.is_lower_better else values.max()


def swept_scores(chosen: pd.Series, metric: AnyMetric) -> dict[str, pd.Series]:
    """For each swept parameter of a trial: the best value reached at each of its settings."""
    points = pd.DataFrame(json.loads(chosen["sweep"]))
    found = {}
    for name in points["params"].iloc[0]:
        settings = points["params"].map(lambda params, name=name: str(params[name]))
        found[name] = _best(points["value"].groupby(settings, sort=False), metric)
    return found


@styled
def parameters(chosen: dict[str, pd.Series], metric: AnyMetric) -> Figure | None:
    """`chosen` has each family's winning trial."""
    curves = [
        (family, name, values)
        for family, trial in chosen.items()
        for name, values in list(swept_scores(trial, metric).items())[:1]
    ]
    if not curves:
        return None
    columns = min(PER_ROW, len(curves))
    rows = -(-len(curves) // columns)
    figure = Figure(figsize=(2.7 * columns, 2.3 * rows), layout="constrained")
    for number, (family, name, values) in enumerate(curves, 1):
        plot = figure.add_subplot(rows, columns, number, title=family, xlabel=name)
        plot.plot(range(len(values)), values, "o-", color=BLUE, ms=3)
        step = 1 + len(values) // 7
        plot.set_xticks(range(len(values))[::step], values.index[::step])
        plot.yaxis.set_major_locator(MaxNLocator(4))
    figure.supylabel(f"search {metric.name}", fontsize=9)
    return figure


@styled
def history(trials: pd.DataFrame, metric: AnyMetric) -> Figure | None:
    if trials.empty:
        return None
    figure, plot = axes("Search history", "trial", f"search {metric.name}")
    for state, style in (("complete", {"color": BLUE}), ("pruned", {"color": GREY, "marker": "x"})):
        own = trials[trials["state"] == state]
        label = "took the lead" if state == "complete" else "dropped (estimated)"
        plot.scatter(own["number"], own["estimate"], label=label, **style)
    plot.step(
        trials["number"], _best(trials["value"].expanding(), metric), where="post", color=BLUE, lw=1
    )
    plot.xaxis.set_major_locator(MaxNLocator(integer=True))
    plot.legend()
    return figure


@styled
def parameter_importance(trials: pd.DataFrame, metric: AnyMetric) -> Figure | None:
    """PED-ANOVA over all of a family's studies, each trial measured from its study's mean."""
    from optuna.importance import get_param_importances

    from harness.search.journal import rebuild_study

    trials = trials[trials["state"] != "failed"]
    means = trials.groupby(["repeat", "fold"], dropna=False)["estimate"].transform("mean")
    pooled = trials.assign(state="complete", value=trials["estimate"] - means, sweep=None)
    if len(pooled) < 8 or np.ptp(pooled["value"]) == 0:
        return None
    shares = pd.Series(get_param_importances(rebuild_study("", metric, pooled)), dtype=float)[::-1]
    if shares.empty:
        return None
    figure, plot = axes("Which choices mattered", "share of importance (PED-ANOVA)")
    plot.barh(
        range(len(shares)), shares, color=BLUE, tick_label=[short(n, 34) for n in shares.index]
    )
    return figure
