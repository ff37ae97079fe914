"""Check a stored result by computing it again, using nothing from the cache."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from harness.evaluate.evaluator import Evaluator, padded
from harness.evaluate.request import Context, Fit, Shortcut, Task
from harness.recipe.calls import paths_in
from harness.recipe.recipe import Recipe
from harness.results.model import Model
from harness.splits.rows import Split
from harness.store import runs
from harness.versions import differences, packages_of, versions

# Room for another processor's rounding, and for a blend of 32-bit probabilities.
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Check:
    """`gap` is the largest difference in any probability, or in the score."""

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


def reproduce(model: Model) -> Reproduction:
    board = model.board
    checks = [*_outer_checks(model), *_trial_checks(model)]
    used = versions(packages_of(paths_in(model.recipe.to_json())))
    then = {name: v for name, v in board.metadata["versions"].items() if name in used}
    return Reproduction(model.family, checks, differences(then, used))


def _outer_checks(model: Model) -> Iterator[Check]:
    board = model.board
    splits = board.origin.outer_splits
    stored = runs.read_table(board.folder, "predictions", model.family).groupby(["repeat", "fold"])
    scores = board.folds.set_index(["family", "repeat", "fold"])["score"]
    found = []
    for (repeat, fold), split in splits.items():
        rows = stored.get_group((repeat, fold)) if (repeat, fold) in stored.groups else None
        score, gap = _refit(model.fold(fold, repeat), split, rows)
        before = float(scores[model.family, repeat, fold])
        what = f"fold {fold}" + (
            f" of repeat {repeat}" if board.origin.settings.repeats > 1 else ""
        )
        found.append(score)
        yield Check(what, before, score, max(gap, abs(score - before)))
    mean = float(np.mean(found))
    yield Check("score", model.score, mean, abs(mean - model.score))


def _refit(model: Model, split: Split, stored: pd.DataFrame | None) -> tuple[float, float]:
    origin = model.board.origin
    dataset, metrics, rows = origin.dataset, origin.objective.metrics, split.score.index
    fitted = model.fit(split.train.index)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        proba = fitted.predict_proba(dataset.table.iloc[rows])
    proba = padded(proba, dataset.y[split.train.index], metrics.classes)
    threshold = model.recipe.threshold
    score = float(metrics.score(origin.objective.name, dataset.y[rows], proba, threshold))
    if stored is None or len(stored) != rows.size:
        return score, np.inf
    before, names = np.stack(stored["proba"].to_list()), np.array(origin.schema.target.names)
    has_labels = (stored["actual"] == names[dataset.y[rows]]).all()
    has_decisions = (stored["predicted"] == names[metrics.decide(before, threshold)]).all()
    return score, float(np.abs(proba - before).max()) if has_labels and has_decisions else np.inf


def _trial_checks(model: Model) -> Iterator[Check]:
    trials, origin = model.trials(), model.board.origin
    number = model.trial_number
    dataset, objective = origin.dataset, origin.objective
    for trial in trials[
        trials["chosen"] if number is None else trials["number"] == number
    ].itertuples():
        search = json.loads(trial.search)
        recipe, shortcut = (
            Recipe(**search["recipe"]),
            search["shortcut"] and Shortcut(**search["shortcut"]),
        )
        seed = origin.settings.seed
        evaluator = Evaluator(
            Context(
                dataset.table,
                dataset.y,
                dataset.groups,
                origin.schema,
                objective,
                origin.catalog,
                seed,
            )
        )
        outcomes = [
            evaluator.run(Task(Fit(recipe, split.train, shortcut=shortcut), [split.score]))[0]
            for split in origin.final_splits[: trial.inner_folds]
        ]
        stored = trial.value if trial.state == "complete" else trial.partial_value
        value, gap = np.nan, np.inf
        if not any(outcome.error for outcome in outcomes):
            curve = objective.values([outcome.evidence for outcome in outcomes])
            value = objective.sign * float(curve[search["position"]])
            gap = abs(value - stored) if trial.recipe == model.recipe_json else np.inf
        yield Check(f"trial {trial.number} (search value)", stored, value, gap)
