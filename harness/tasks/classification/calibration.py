"""Learn a calibration from a tuning's own out-of-fold probabilities."""

import numpy as np
from scipy.optimize import minimize

from harness.base.arrays import Floats
from harness.portable.models import recalibrate
from harness.tasks.truth import Truth

# What is added before the logarithm: tiny for far tails, large for a vote's exact zeros.
FLOORS = (1e-100, 1e-12, 1e-4, 1e-3, 1e-2)
SLOPES = (1e-3, 20)
SHIFTS = (-20, 20)


def calibrated(truth: Truth, proba: Floats, is_rebalanced: bool) -> tuple[dict[str, float], Floats]:
    """The arguments of `Recalibrated` with the lowest log loss, and what they make of `proba`.

    Besides the slope there is one shift: an offset between two classes, or among more a tilt by
    their frequencies, which is what rebalancing disturbs.
    """
    y, classes = truth.y, proba.shape[1]
    weights = np.ones(y.size) if truth.weights is None else truth.weights
    shares = weights[:, None] / weights.sum()
    counts = np.maximum(np.bincount(y, minlength=classes), 1)
    ideal = (np.eye(classes)[y] * y.size + 1) / (y.size + classes)  # keeps the slope finite
    shift_name = "prior" if classes > 2 and is_rebalanced else "offset"
    shifted = np.log(counts) if shift_name == "prior" else np.eye(classes)[-1]
    bounds = [SLOPES, SHIFTS if classes == 2 or is_rebalanced else (0, 0)]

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
        for floor in FLOORS
    }
    floor = min(fits, key=lambda each: fits[each].fun)
    best = {name: float(each) for name, each in arguments(fits[floor].x.round(4), floor).items()}
    return best, recalibrate(proba, counts, **best)
