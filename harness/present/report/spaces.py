"""What each family could choose from and what it chose, as the run recorded them."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable

import pandas as pd

from harness.present.report.blocks import Table
from harness.present.report.wording import setting
from harness.store.stored import StoredRun


def picks(trials: pd.DataFrame) -> pd.DataFrame:
    """A row a trial and a column for each parameter that it was free to choose, as text."""
    rows = []
    for trial in trials.itertuples():
        params, offered = json.loads(trial.params), json.loads(trial.distributions)
        rows.append({name: str(params[name]) for name in offered if name in params})
    return pd.DataFrame(rows, index=trials.index)


def ranges(trials: pd.DataFrame) -> dict[str, str]:
    """Everything that was on offer in any of these trials, by parameter."""
    offered: dict[str, list[str]] = defaultdict(list)
    for text in trials["sweep"].dropna().unique():
        for point in json.loads(text):
            for name, value in point["params"].items():
                offered[name].append(setting(value))
    for text in trials["distributions"].unique():
        for name, distribution in json.loads(text).items():
            offered[name] += _described(distribution)
    return {name: ", ".join(dict.fromkeys(values)) for name, values in offered.items()}


def _described(distribution: str) -> list[str]:
    own = json.loads(distribution)["attributes"]
    if "choices" in own:
        return [setting(choice) for choice in own["choices"]]
    scale = " on a log scale" if own["log"] else ""
    return [f"{own['low']:g} to {own['high']:g}{scale}"]


def untuned_families(run: StoredRun) -> list[str]:
    """Users' estimators that were scored as they were given."""
    return [name for name in run.ranked if json.loads(run.row(name)["recipe"]).get("as_given")]


def every_space(run: StoredRun) -> Table:
    rows = [
        (family, "\n".join(f"{name}: {text}" for name, text in ranges(trials).items()))
        for family, trials in run.trials.groupby("family", sort=False)
    ]
    return Table(["Family", "On offer"], [row for row in rows if row[1]])


def choices(run: StoredRun, family: str) -> Table:
    """The final recipe's settings, beside the outer folds' own and those on offer."""
    final = _settings(run.row(family)["recipe"], family)
    folds = [_settings(text, family) for text in run.folds.query("family == @family")["recipe"]]
    if "family" in final:  # another family's settings are not this one's to compare
        folds = [{"family": fold["family"]} for fold in folds]
    offered = ranges(run.trials[run.trials["family"] == family])
    names = list(dict.fromkeys(name for each in (final, *folds) for name in each))
    columns = {
        "Setting": names,
        "Final recipe": [final.get(name) for name in names],
        "In the outer folds": [_tally(fold.get(name) for fold in folds) for name in names],
        "On offer": [offered.get(name) for name in names],
    }
    if len(folds) == 1:  # a hold-out split, whose recipe is the final one
        del columns["In the outer folds"]
    return Table.of(pd.DataFrame(columns))


def _settings(recipe_json: str, family: str) -> dict[str, str]:
    recipe = json.loads(recipe_json)
    found = {} if recipe["family"] == family else {"family": recipe["family"]}
    prefix = "weight of " if recipe.get("members") else ""
    found |= {prefix + name: setting(value) for name, value in recipe["params"].items()}
    if recipe.get("calibration"):
        found["calibrated"] = "yes"
    if recipe.get("threshold") is not None:
        found["threshold"] = setting(recipe["threshold"])
    return found


def _tally(values: Iterable[str | None]) -> str | None:
    counts = Counter(value for value in values if value is not None).most_common()
    return ", ".join(value if n == 1 else f"{value} (×{n})" for value, n in counts) or None
