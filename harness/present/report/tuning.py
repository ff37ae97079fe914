"""How one family's search went."""

import json

import numpy as np
import pandas as pd

from harness.present import terms
from harness.present.report import spaces
from harness.present.report.blocks import Block, Charts, Section, Text
from harness.present.report.charts import (
    BLUE,
    GREY,
    RED,
    Axis,
    Chart,
    Kind,
    Series,
    bars,
    categories,
)
from harness.present.report.wording import counted, listed, sentences, setting
from harness.store.stored import StoredRun

FEWEST_TRIALS = 8  # to say which choices mattered
TIE = 1e-9  # as a share of a score
SEARCH = ["repeat", "fold"]


def section(run: StoredRun, family: str) -> Section | None:
    trials = run.trials_of(family)
    if trials["estimate"].isna().all() or family in spaces.untuned_families(run):
        return None
    note = sentences(
        f"The search that chose the final recipe had {counted(len(trials), 'trial')}.",
        "Its scores made that choice, so they are optimistic.",
    )
    charts = [history(run, family), *sweeps(run, family)]
    importance = parameter_importance(run, family)
    if importance and len(importance.y.names) > 1:  # a lone choice has it all, which says nothing
        charts.append(importance)
    blocks: list[Block] = [Text(note, "note"), Charts.of(charts)]
    return Section("How its search went", blocks)


def _score_axis(run: StoredRun) -> Axis:
    return Axis(f"search {run.metric.name}")


def history(run: StoredRun, family: str) -> Chart | None:
    trials = run.trials_of(family).dropna(subset="estimate")
    if trials.empty:
        return None
    kinds: tuple[tuple[str, Kind, str, pd.DataFrame], ...] = (
        ("completed", "dots", BLUE, trials[(trials["state"] == "complete") & ~trials["chosen"]]),
        ("dropped (score estimated)", "crosses", GREY, trials[trials["state"] == "pruned"]),
        ("chosen", "dots", RED, trials[trials["chosen"]]),
    )
    series = [
        Series(kind, own["number"], own["estimate"], color, name)
        for name, kind, color, own in kinds
        if not own.empty
    ]
    numbers = Axis("trial", (-0.5, float(trials["number"].max()) + 0.5), is_whole=True)
    merit = run.metric.sign * trials["estimate"]
    is_outscored = merit.max() > merit[trials["chosen"]].max() + TIE * merit.abs().min()
    note = "A dropped trial scored better, but by too little to be trusted." if is_outscored else ""
    return Chart("Search history", numbers, _score_axis(run), series, note)


def sweeps(run: StoredRun, family: str) -> list[Chart]:
    """For each swept parameter of the chosen trial: the best score at each of its values."""
    chosen = run.trials_of(family).query("chosen")["sweep"]
    if chosen.empty:
        return []
    points = json.loads(chosen.iloc[0])
    sign = run.metric.sign
    merit = sign * pd.Series([point["value"] for point in points], dtype=float)
    charts = []
    for name in points[0]["params"]:
        values = [setting(point["params"][name]) for point in points]
        if len(set(values)) > 1:
            best = sign * merit.groupby(np.array(values), sort=False).max()
            charts.append(_sweep(name, best, _score_axis(run)))
    return charts


def _sweep(name: str, scores: pd.Series, axis: Axis) -> Chart:
    positions = range(len(scores))
    series = [Series("line", positions, scores), Series("dots", positions, scores, size=3)]
    is_flat = scores.iloc[-1] == scores.iloc[-2]
    note = "The flat end may be values that were not fitted, once gains had stopped."
    return Chart(
        f"Score by {name}", categories(scores.index, name), axis, series, note if is_flat else ""
    )


def parameter_importance(run: StoredRun, family: str) -> Chart | None:
    """PED-ANOVA over all of a family's searches, each trial measured from its search's mean."""
    trials = run.trials[(run.trials["family"] == family) & run.trials["estimate"].notna()]
    varied, fixed = _varied_and_fixed(trials)
    means = trials.groupby(SEARCH, dropna=False)["estimate"].transform("mean")
    pooled = trials.assign(state="complete", value=trials["estimate"] - means, sweep=None)
    if not varied or len(pooled) < FEWEST_TRIALS:
        return None
    if pooled["value"].abs().median() <= TIE * means.abs().median():
        return None  # most trials tie, and would be ranked by chance
    found = _importances(run, pooled, varied)
    if len(found) > 1 and found.nunique() == 1:  # how Optuna says that it cannot tell
        return None
    note = sentences(
        f"A rough guide, from the {len(pooled)} trials of all its searches, whose scores "
        f"span {terms.digits_of(run).gap(np.ptp(pooled['value']))}.",
        f"Not varied within any search: {listed(fixed)}." if fixed else "",
    )
    return bars("Which choices mattered", "share of importance (PED-ANOVA)", found, note)


def _varied_and_fixed(trials: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The open parameters that took several values within one search, and the rest."""
    picks = spaces.picks(trials)
    searches = picks.groupby([trials[name] for name in SEARCH], dropna=False)
    is_varied = {name: searches[name].nunique().max() > 1 for name in picks}
    return [n for n in picks if is_varied[n]], [n for n in picks if not is_varied[n]]


def _importances(run: StoredRun, trials: pd.DataFrame, names: list[str]) -> pd.Series:
    from optuna.importance import PedAnovaImportanceEvaluator, get_param_importances

    from harness.search.journal import rebuild_study

    study = rebuild_study(run.name, run.metric, trials)
    known = {name for trial in study.trials for name in trial.params}
    found = get_param_importances(
        study, evaluator=PedAnovaImportanceEvaluator(), params=[n for n in names if n in known]
    )
    return pd.Series(found, dtype=float)
