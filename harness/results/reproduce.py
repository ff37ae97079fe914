"""Check a stored result by computing it again, using nothing from the cache."""

import json
import os
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from harness.base.arrays import Floats
from harness.base.versions import differences, versions
from harness.data.labelled import truth_of
from harness.data.splits.rows import Split
from harness.evaluate.evaluator import Evaluator
from harness.evaluate.request import Assignment, Context, Fit, Shortcut
from harness.recipe.recipe import Recipe
from harness.store.stored import StoredRun

# Room for another processor's rounding, and for a blend of 32-bit probabilities.
TOLERANCE = 1e-6
THREADS_FROM_ROWS = 2_000  # smaller fits are mostly Python


@dataclass(frozen=True)
class Check:
    """`gap` is the largest difference in any prediction, or in the score."""

    what: str
    stored: float
    found: float
    gap: float

    @property
    def matches(self) -> bool:
        return self.gap <= TOLERANCE


@dataclass(frozen=True)
class Reproduction:
    """True if every check matches. `changed_versions` may explain one that does not."""

    family: str
    checks: list[Check]
    changed_versions: list[str]

    def __bool__(self) -> bool:
        return all(check.matches for check in self.checks)

    @property
    def conclusion(self) -> str:
        changed = "; ".join(self.changed_versions)
        if self:
            return f"Reproduced {self.family}" + (f", even with {changed}." if changed else ".")
        if changed:
            return f"Not reproduced, with different library versions: {changed}."
        return "Not reproduced, although the data and the library versions are the same."


def reproduce(run: StoredRun, family: str, recipe_json: str, trial: int | None) -> Reproduction:
    """Check a family's outer folds, and the final trial that is named or else was chosen."""
    trials = run.trials_of(family)
    wanted = trials[trials["chosen"] if trial is None else trials["number"] == trial]
    checks = list(_outer_checks(run, family))
    checks += [_trial_check(run, row, recipe_json) for _, row in wanted.iterrows()]
    used = versions(run.origin.catalog.packages_for(Recipe.loads(recipe_json)))
    then = {name: v for name, v in run.metadata["versions"].items() if name in used}
    return Reproduction(family, checks, differences(then, used))


def _outer_checks(run: StoredRun, family: str) -> Iterator[Check]:
    predictions = run.predictions(family)
    scores = run.folds.set_index(["family", "repeat", "fold"])["score"]
    splits, found = run.origin.outer_splits, []
    recipes = [Recipe.loads(run.fold_recipe(family, fold, repeat)) for repeat, fold in splits]
    refitted = _refitted(run, recipes, list(splits.values()))
    for ((repeat, fold), split), recipe, outputs in zip(
        splits.items(), recipes, refitted, strict=True
    ):
        stored = predictions[(predictions["repeat"] == repeat) & (predictions["fold"] == fold)]
        truth = truth_of(run.origin.dataset, run.metric.columns)[split.score.index]
        score = float(run.objective.score(truth, outputs, recipe.threshold))
        gap = run.target.gap_to_stored(stored, truth.y, outputs, recipe.threshold)
        before = float(scores[family, repeat, fold])
        what = f"fold {fold} of repeat {repeat}" if run.settings.repeats > 1 else f"fold {fold}"
        found.append(score)
        yield Check(what, before, score, max(gap, _gap(run, before, score)))
    before, mean = float(run.row(family)["score"]), float(np.mean(found))
    yield Check("score", before, mean, _gap(run, before, mean))


def _gap(run: StoredRun, stored: float, found: float) -> float:
    """In a metric with units, as a share of the largest score."""
    if not run.metric.has_units:
        return abs(found - stored)
    return float(abs(found - stored) / (run.table["score"].abs().max() or 1))


def _refitted(run: StoredRun, recipes: list[Recipe], splits: list[Split]) -> list[Floats]:
    """Each fold's outputs. The built-in libraries fit outside Python's lock, so threads pay."""
    dataset = run.origin.dataset

    def outputs(recipe: Recipe, split: Split) -> Floats:
        fitted, table = run.origin.fit(recipe, split.train.index), dataset.table
        with threadpool_limits(1):  # OpenMP's limit is each thread's own
            return run.target.outputs(
                fitted, table.iloc[split.score.index], dataset.y[split.train.index]
            )

    threads = _threads(run)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        if threads < 2:
            return list(map(outputs, recipes, splits, strict=True))
        with ThreadPoolExecutor(threads) as executor:
            return list(executor.map(outputs, recipes, splits))


def _threads(run: StoredRun) -> int:
    """A user's code may draw from a global random state, which threads would share."""
    if len(run.origin.dataset.table) < THREADS_FROM_ROWS or run.origin.catalog.own:
        return 1
    cores, workers = os.process_cpu_count() or 1, run.settings.workers
    return cores if workers is None else min(workers, cores)


def _trial_check(run: StoredRun, trial: pd.Series, recipe_json: str) -> Check:
    origin, objective, search = run.origin, run.objective, json.loads(trial["search"])
    recipe = Recipe(**search["recipe"])
    shortcut = Shortcut(**search["shortcut"]) if search["shortcut"] else None
    evaluator = Evaluator(Context.of(origin.dataset, objective, origin.catalog, run.settings.seed))
    outcomes = [
        evaluator.run(Assignment(Fit(recipe, split.train, shortcut=shortcut), [split.score]))[0]
        for split in origin.final_splits[: trial["inner_folds"]]
    ]
    what, stored = f"trial {trial['number']} (search value)", trial["value"]
    if trial["state"] != "complete":
        what = f"trial {trial['number']} (dropped at inner fold {trial['inner_folds']})"
        stored = trial["partial_value"]
    if any(outcome.error for outcome in outcomes):
        return Check(what, stored, np.nan, np.inf)
    curve = objective.values([outcome.evidence for outcome in outcomes])
    value = objective.sign * float(curve[search["position"]])
    is_same = trial["recipe"] == recipe_json
    return Check(what, stored, value, _gap(run, stored, value) if is_same else np.inf)
