"""The rows `baseline`, `auto` and `blend`, each chosen on one fold's training rows alone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.optimize import nnls

from harness.base.arrays import Floats
from harness.config.options import BASELINE
from harness.data.splits.rows import Fold
from harness.evaluate.request import Evaluation, Fit, Outcome
from harness.recipe.recipe import Member, Recipe
from harness.search.engine import Job
from harness.search.experiment import Experiment
from harness.search.products import Failure, InnerPredictions, Pick, Tuned, first_failure
from harness.tasks.finisher import UNFINISHED
from harness.tasks.truth import Truth

MOST_MEMBERS = 5
SMALLEST_WEIGHT = 0.05
MOST_CELLS = 200_000


def baseline(experiment: Experiment, fold: Fold) -> Job[Tuned]:
    truth, seed = experiment.context.truth[fold.train.index], experiment.seed_of(BASELINE)
    seed += fold.fold or 0  # or a random guess would be the same draw in every fold
    finish = experiment.finisher.of_baseline(truth, seed)
    recipe = Recipe(BASELINE, weights=_passed_on(truth), **finish)
    if not fold.score:
        return Tuned(Pick(recipe))
    (scored,) = yield [Evaluation(Fit(recipe, fold.train), fold.score, keep=0)]
    return Tuned(Pick(recipe, scored=scored))


def combinations(
    experiment: Experiment, families: Mapping[str, list[Tuned]]
) -> dict[str, list[Tuned]]:
    """`auto` and `blend`, where there are families to combine.

    A fold chooses among the families that gave it inner predictions, whatever became of them in
    other folds or on its own scored rows: either would let those rows into the choice.
    """
    ranked = [name for name, by_fold in families.items() if not first_failure(by_fold)]
    folds = experiment.plan.folds
    if len(ranked) < 2 or not all(fold.inner for fold in folds):
        return {}
    rows: dict[str, list[Tuned]] = {"auto": [], "blend": []}
    for number, fold in enumerate(folds):
        picks = {name: families[name][number].pick for name in (families if fold.score else ranked)}
        usable = {name: pick for name, pick in picks.items() if isinstance(pick, Pick)}
        rows["auto"].append(Tuned(_auto(usable)))
        rows["blend"].append(Tuned(_blend(usable, experiment)))
    return rows


def _passed_on(truth: Truth) -> Literal["given"] | None:
    return None if truth.weights is None else "given"


def _inner(pick: Pick) -> InnerPredictions:
    assert pick.inner
    return pick.inner


def _failed_member(members: Mapping[str, Pick]) -> Failure | None:
    for name, pick in members.items():
        if failure := pick.failure:
            return replace(failure, reason=f"it chose {name}, which failed: {failure.reason}")
    return None


def _auto(picks: Mapping[str, Pick]) -> Pick | Failure:
    """The family that looks best from inside the fold."""
    name = max(picks, key=lambda each: _inner(picks[each]).value)
    return _failed_member({name: picks[name]}) or picks[name]


def _blend(picks: Mapping[str, Pick], experiment: Experiment) -> Pick | Failure:
    """The weighted average of a few families with the lowest squared error on inner rows."""
    rows = _inner(next(iter(picks.values()))).rows  # the same for every family
    truth = experiment.context.truth[rows]
    inner = {name: _inner(pick).outputs for name, pick in picks.items()}
    weights = _weights(inner, experiment.objective.target.ideal_outputs(truth.y), truth.weights)
    if failure := _failed_member({name: picks[name] for name in weights}):
        return failure

    def average(outputs: list[Floats]) -> Floats:
        return np.asarray(np.average(outputs, axis=0, weights=list(weights.values())))

    members = [
        Member(weight=weight, recipe=replace(picks[name].recipe, **UNFINISHED).to_json())
        for name, weight in weights.items()
    ]
    finish = experiment.finisher.of_blend(truth, average([inner[name] for name in weights]))
    recipe = Recipe(
        "blend", params=dict(weights), members=members, weights=_passed_on(truth), **finish
    )
    scored = [outcome for name in weights if (outcome := picks[name].scored)]
    if not scored:
        return Pick(recipe)
    together = Outcome(
        outputs=average([each.outputs for each in scored]),
        fit_seconds=sum(each.fit_seconds for each in scored),
        predict_seconds=sum(each.predict_seconds for each in scored),
    )
    return Pick(recipe, scored=together)


def _weights(
    inner: Mapping[str, Floats], ideal: Floats, row_weights: Floats | None
) -> dict[str, float]:
    names = list(inner)
    stride = 1 + ideal.size // MOST_CELLS
    emphasis = 1.0 if row_weights is None else np.sqrt(row_weights / row_weights.mean())[:, None]
    scale = 1 / ideal.std() * emphasis  # so that the target's units do not matter
    while True:
        errors = np.column_stack([((inner[n] - ideal) * scale)[::stride].ravel() for n in names])
        # The last equation stops the weights from all being zero; scaled, they sum to one.
        system = np.vstack([errors / np.sqrt(len(errors)), np.ones(len(names))])
        found = nnls(system, np.append(np.zeros(len(errors)), 1))[0]
        found /= found.sum()
        if len(names) <= MOST_MEMBERS and found.min() >= SMALLEST_WEIGHT:
            return {name: round(float(w), 2) for name, w in zip(names, found, strict=True)}
        del names[len(names) - 1 - found[::-1].argmin()]
