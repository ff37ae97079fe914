"""What a classifier's recipe learns from predictions: its calibration and its threshold."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

import numpy as np

from harness.base.arrays import Floats, Ints
from harness.base.calls import Call, call
from harness.portable.models import Guess
from harness.tasks.classification.calibration import calibrated
from harness.tasks.classification.estimators import FREQUENCIES, Finishing
from harness.tasks.classification.measures import Counts
from harness.tasks.classification.objective import Evidence, Objective, first_best

GUESSED_SHARES = np.linspace(0, 1, 101)


class Finish(TypedDict):
    """Changes to a recipe."""

    threshold: float | None
    calibration: NotRequired[dict[str, float]]
    model: NotRequired[Call]


UNFINISHED = Finish(threshold=None)


def needs_calibration(objective: Objective, recipe: Finishing) -> bool:
    """No formula undoes rebalancing for every model: one that fits its rows closely ignores it."""
    return objective.calibrate or recipe.rebalance is not None


def needs_predictions(objective: Objective, recipe: Finishing) -> bool:
    return objective.tunes_threshold or needs_calibration(objective, recipe)


def from_predictions(
    objective: Objective, recipe: Finishing, y: Ints, proba: Floats
) -> tuple[Finish, Floats]:
    """The finish that out-of-fold probabilities call for, and those probabilities under it."""
    if not needs_calibration(objective, recipe):
        return of_blend(objective, y, proba), proba
    calibration, proba = calibrated(y, proba, recipe.rebalance is not None)
    return Finish(calibration=calibration, threshold=objective.settled_threshold(y, proba)), proba


def of_blend(objective: Objective, y: Ints, proba: Floats) -> Finish:
    """A blend's members are calibrated already, if at all."""
    return Finish(threshold=objective.settled_threshold(y, proba))


def from_evidence(objective: Objective, evidence: Sequence[Evidence], candidate: int) -> Finish:
    return Finish(threshold=objective.rough_threshold(evidence, candidate))


def from_options(objective: Objective) -> Finish:
    return Finish(threshold=objective.threshold)


def of_baseline(objective: Objective, y: Ints, seed: int) -> Finish:
    """The best rule that ignores the features, judged by its expected confusion matrix.

    That is the class frequencies for a metric of probabilities. For one of labels it is a single
    class or, as under macro F1, a guess at random.
    """
    if objective.metric.needs is not Counts:
        return Finish(model=FREQUENCIES, threshold=None)
    positive = objective.target.positive
    frequencies = np.bincount(y, minlength=objective.target.width) / y.size
    only = np.eye(frequencies.size)
    rules = [only[frequencies.argmax()], frequencies]
    if positive is not None:
        shares = [0, 1, *GUESSED_SHARES, min((objective.min_recall or 0) + 1e-9, 1)]
        rules[1:1] = [s * only[positive] + (1 - s) * only[1 - positive] for s in shares]
    best = first_best(objective.merit(np.array([np.outer(frequencies, rule) for rule in rules])))
    if best == 0:
        return Finish(model=FREQUENCIES, threshold=None)
    if positive is None:
        return Finish(model=call(Guess, random_state=seed), threshold=None)
    if rules[best][positive] in (0, 1):
        return Finish(model=FREQUENCIES, threshold=1 - float(rules[best][positive]))
    return Finish(model=call(Guess, shares=rules[best].tolist(), random_state=seed), threshold=None)
