"""The rows `auto` and `blend`, each chosen on one fold's inner predictions alone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import nnls

from harness.evaluate.request import Outcome
from harness.recipe.recipe import Member, Recipe
from harness.search.tuning import Result
from harness.tasks.classification.objective import Objective

MOST_MEMBERS = 5
SMALLEST_WEIGHT = 0.05
MOST_CELLS = 200_000


def auto(results: Mapping[str, Result]) -> Result:
    """The family that looks best from inside the fold."""
    return replace(
        max(results.values(), key=lambda each: each.inner_value), trials=[], untuned=None
    )


def blend(results: Mapping[str, Result], y: Any, objective: Objective) -> Result:
    """The weighted average of a few families with the lowest inner Brier score."""
    rows = next(iter(results.values())).inner_rows
    inner = {name: each.inner for name, each in results.items()}
    weights = _weights(inner, y[rows])

    def average(proba: list[Any]) -> Any:
        return np.average(proba, axis=0, weights=list(weights.values()))

    members: list[Member] = [
        {"weight": weight, "recipe": replace(results[name].recipe, threshold=None).to_json()}
        for name, weight in weights.items()
    ]
    threshold = objective.settled_threshold(y[rows], average([inner[name] for name in weights]))
    result = Result(Recipe("blend", params=dict(weights), members=members, threshold=threshold))
    if scored := [outcome for name in weights if (outcome := results[name].scored)]:
        result.scored = Outcome(
            outputs=average([each.outputs for each in scored]),
            fit_seconds=sum(each.fit_seconds for each in scored),
            predict_seconds=sum(each.predict_seconds for each in scored),
        )
    return result


def _weights(inner: Mapping[str, Any], y: Any) -> dict[str, float]:
    names = list(inner)
    truth = np.eye(inner[names[0]].shape[1])[y]
    stride = 1 + truth.size // MOST_CELLS
    while True:
        errors = np.column_stack([(inner[name] - truth)[::stride].ravel() for name in names])
        # The last equation stops the weights from all being zero; scaled, they sum to one.
        system = np.vstack([errors / np.sqrt(len(errors)), np.ones(len(names))])
        found = nnls(system, np.append(np.zeros(len(errors)), 1))[0]
        found /= found.sum()
        if len(names) <= MOST_MEMBERS and found.min() >= SMALLEST_WEIGHT:
            return {name: round(float(w), 2) for name, w in zip(names, found, strict=True)}
        del names[len(names) - 1 - found[::-1].argmin()]
