"""Several stored runs, side by side."""

import json
from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from harness.config.options import REFERENCE_ROWS, Settings
from harness.errors import RunError, quoted
from harness.present.report.wording import counted
from harness.stats.across import Ranking
from harness.store.stored import StoredRun

MOST_NAMED = 3
SEARCH_OPTIONS = {"space", "sampler", "inner_folds", "calibrate"}


def _budget(settings: Settings) -> str:
    budget = "exhaustive" if settings.exhaustive else counted(settings.trials, "trial")
    return f"{budget} within {settings.time_limit:g} s" if settings.time_limit else budget


def _folds(settings: Settings) -> str | None:
    """Folds that come with the data are no choice of the user's."""
    if settings.fold_column or settings.split_column:
        return None
    repeats = f" x {settings.repeats} repeats" if settings.repeats > 1 else ""
    return f"{settings.folds} folds{repeats}"


def _threshold(settings: Settings) -> str:
    if settings.min_recall:
        return f"recall of {settings.min_recall:g}"
    return f"{settings.threshold:g}" if settings.threshold else "default"


def _search(settings: Settings) -> str:
    given = settings.model_dump(mode="json", include=SEARCH_OPTIONS, exclude_defaults=True)
    return ", ".join(f"{name} = {json.dumps(value)}" for name, value in given.items()) or "default"


CHOICES: dict[str, Callable[[Settings], str | None]] = {
    "budget": _budget,
    "folds": _folds,
    "threshold": _threshold,
}


def rank_runs(runs: Sequence[StoredRun], mixed: bool = False) -> Ranking:
    """Rank the families that all of the runs have, by one run a dataset.

    Runs that were given different budgets, folds or thresholds are pooled only if `mixed`.
    """
    _require_comparable(runs)
    chosen = different_choices({run.name: run.settings for run in runs})
    if chosen and not mixed:
        raise RunError(
            f"These runs differ in {' and in '.join(chosen)}. Run them alike, or pool them as "
            "they are with --mixed."
        )
    columns = {
        run.name: run.table.set_index("family")["score"].drop(list(REFERENCE_ROWS), errors="ignore")
        for run in runs
    }
    scores = pd.concat(columns, axis=1, join="inner")
    if len(scores) < 2 or scores.isna().all(axis=None):
        raise RunError("These runs have fewer than two families in common.")
    everywhere = {family for column in columns.values() for family in column.index}
    left_out = sorted(everywhere - set(scores.index))
    return Ranking(runs[0].metric, scores, left_out, chosen + _different_outcomes(runs))


def different_choices(settings: Mapping[str, Settings]) -> list[str]:
    """From each dataset's settings, the ways in which they are not alike."""
    return [
        difference
        for what, describe in CHOICES.items()
        for difference in _spread(what, {name: describe(own) for name, own in settings.items()})
    ]


def _different_outcomes(runs: Sequence[StoredRun]) -> list[str]:
    """What the data may call for, or the clock made different."""
    splitting = {run.name: run.metadata["splitting"] for run in runs}
    weighting = {run.name: "weighted" if run.settings.weight else "unweighted" for run in runs}
    found = _spread("weighting", weighting)
    found += _spread("search", {run.name: _search(run.settings) for run in runs})
    if len({_folds(run.settings) for run in runs} - {None}) <= 1:
        found += _spread("splitting", splitting)
    if any(run.settings.time_limit for run in runs):
        found += _spread(
            "trials reached", {r.name: str(r.metadata["trials_reached"]) for r in runs}
        )
    return found


def _spread(what: str, values: Mapping[str, str | None]) -> list[str]:
    datasets: dict[str, list[str]] = {}
    for name, value in values.items():
        if value is not None:
            datasets.setdefault(value, []).append(name)
    if len(datasets) < 2:
        return []
    parts = [
        f"{value} for {', '.join(names) if len(names) <= MOST_NAMED else f'{len(names)} datasets'}"
        for value, names in datasets.items()
    ]
    return [f"{what} ({'; '.join(parts)})"]


def _require_comparable(runs: Sequence[StoredRun]) -> None:
    if len(runs) < 2:
        raise RunError("Give at least two runs. For one dataset, use `harness show --details`.")
    if len(metrics := {_metric_of(run) for run in runs}) > 1:
        raise RunError(f"These runs optimised different metrics: {quoted(sorted(metrics))}.")
    codes = {run.name: run.metric.code or run.metric.name for run in runs}
    if others := [name for name, code in codes.items() if code != codes[runs[0].name]]:
        raise RunError(
            f"These runs optimised different metrics that are all called {runs[0].metric.name!r}: "
            f"that of {runs[0].name!r} is not that of {quoted(others, MOST_NAMED)}. Run them again "
            "with one definition."
        )
    seen = pd.DataFrame({"name": run.name, "hash": run.metadata["data_hash"]} for run in runs)
    is_twice = seen["name"].duplicated(keep=False) | seen["hash"].duplicated(keep=False)
    if twice := sorted(set(seen["name"][is_twice])):
        raise RunError(f"{quoted(twice)}: the same dataset would count twice.")


def _metric_of(run: StoredRun) -> str:
    options = (f"{name}={getattr(run.settings, name):g}" for name in run.metric.options)
    return " ".join([run.metric.name, *options])
