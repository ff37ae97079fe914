"""Learn a calibration from a tuning's own out-of-fold probabilities."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from harness.base.arrays import Floats
from harness.portable.models import recalibrate
from harness.tasks.finisher import InnerFit
from harness.tasks.truth import Truth

# What is added before the logarithm: tiny for far tails, large for a vote's exact zeros.
FLOORS = (1e-100, 1e-12, 1e-4, 1e-3, 1e-2)
SLOPES = (1e-3, 200)
SHIFTS = (-20, 20)
STRETCHES = (2, 5, 15, 45, 135)
FLAT_LOSS = 0.1  # of the Brier score of the class frequencies
OFF_CENTRE = 0.15  # of the share of rows outside the largest class
CELLS_READ = 20_000
FLAT_FLOOR = 1e-4


def are_too_flat(truth: Truth, proba: Floats) -> bool:
    """Whether stretching them about the class frequencies gains much, and more than by chance.

    A heavy penalty keeps the rows' order, which is all that AUC or a tuned threshold sees.
    """
    rows = np.arange(0, len(truth), 1 + proba.size // CELLS_READ)
    truth, proba = truth[rows], proba[rows].T.astype(float, order="C")
    ideal = truth.y == np.arange(len(proba))[:, None]
    frequencies, logs = truth.mean(ideal)[:, None], np.log(proba + FLAT_FLOOR)
    shift = np.abs(truth.mean(proba) - frequencies[:, 0]).sum() / 2
    if shift > OFF_CENTRE * (1 - frequencies.max()):
        return False  # as under class weights, which the user gave in order to shift them
    logs -= truth.mean(logs)[:, None]

    def losses(given: Floats) -> Floats:
        return np.asarray(np.square(given - ideal).sum(axis=0))

    tried = (softmax(np.log(frequencies + 1e-9) + s * logs, axis=0) for s in STRETCHES)
    gains = losses(proba) - min(map(losses, tried), key=lambda each: float(truth.mean(each)))
    least = max(FLAT_LOSS * truth.mean(losses(frequencies)), 2 * gains.std() / rows.size**0.5)
    return bool(truth.mean(gains) > least)


def calibrated(
    truth: Truth, proba: Floats, tilts: bool, floors: Sequence[float] = FLOORS
) -> tuple[dict[str, float], Floats]:
    """The arguments of `Recalibrated` with the lowest log loss, and what they make of `proba`.

    Besides the slope there is one shift: an offset between two classes or, if it `tilts`, a tilt
    by the frequencies of more, which is what rebalancing disturbs.
    """
    y, classes = truth.y, proba.shape[1]
    weights = np.ones(y.size) if truth.weights is None else truth.weights
    shares = weights[:, None] / weights.sum()
    counts = np.maximum(np.bincount(y, minlength=classes), 1)
    ideal = (np.eye(classes)[y] * y.size + 1) / (y.size + classes)  # keeps the slope finite
    shift_name = "prior" if classes > 2 and tilts else "offset"
    shifted = np.log(counts) if shift_name == "prior" else np.eye(classes)[-1]
    bounds = [SLOPES, SHIFTS if classes == 2 or tilts else (0, 0)]

    def arguments(point: Floats, floor: float) -> dict[str, float]:
        return {"slope": point[0], "offset": 0.0, shift_name: point[1], "floor": floor}

    def loss_and_gradient(point: Floats, floor: float, logs: Floats) -> tuple[float, Floats]:
        found = recalibrate(proba, counts, **arguments(point, floor))
        errors = (found - ideal) * shares
        loss = -(shares * ideal * np.log(found + 1e-300)).sum()
        return float(loss), np.array([(errors * logs).sum(), errors.sum(axis=0) @ shifted])

    fits = {
        floor: minimize(
            loss_and_gradient, [0.5, 0], (floor, np.log(proba + floor)), jac=True, bounds=bounds
        )
        for floor in floors
    }
    floor = min(fits, key=lambda each: fits[each].fun)
    best = {name: float(each) for name, each in arguments(fits[floor].x.round(4), floor).items()}
    return best, recalibrate(proba, counts, **best)


def stretched(
    truth: Truth, proba: Floats, fits: Sequence[InnerFit], rows: int
) -> tuple[dict[str, float], Floats]:
    """As `calibrated`, for flat probabilities and a model that will train on `rows`.

    They hug the class frequencies of their own fit, so those are taken out first: a steep slope
    would magnify any change in them. More rows loosen a penalty, and then less slope is needed.
    """
    counts = [np.bincount(each.trained_on, minlength=proba.shape[1]).clip(1) for each in fits]
    ratios = (proba + FLAT_FLOOR) / np.repeat(counts, [each.scored_rows for each in fits], axis=0)
    found, proba = calibrated(truth, ratios / ratios.sum(axis=1, keepdims=True), True, [0])
    share = float(np.mean([each.trained_on.size for each in fits])) / rows
    slope = round(1 + (found["slope"] - 1) * share, 4)
    prior = round(found.get("prior", 0) - slope, 4)
    return found | {"slope": slope, "prior": prior, "floor": FLAT_FLOOR}, proba
