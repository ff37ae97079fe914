"""Learn a calibration from a study's own out-of-fold probabilities."""

from typing import Any

import numpy as np
from scipy.optimize import minimize

from harness.portable.models import recalibrate

# What is added before the logarithm: tiny for Naive Bayes' tails, large for a forest's zeros.
FLOORS = (1e-100, 1e-12, 1e-4, 1e-2)


def fit_calibration(y: Any, proba: Any) -> dict[str, float]:
    """The arguments of `recalibrate` with the lowest log loss."""
    classes = proba.shape[1]
    truth = (np.eye(classes)[y] * y.size + 1) / (y.size + classes)  # keeps the slope finite
    bounds = [(1e-3, 20), (-20, 20) if classes == 2 else (0, 0)]

    def loss(point: Any, floor: float) -> float:
        calibrated = recalibrate(proba, point[0], point[1], floor)
        return float(-(truth * np.log(calibrated + 1e-300)).sum(axis=1).mean())

    fits = {floor: minimize(loss, [0.5, 0], (floor,), bounds=bounds) for floor in FLOORS}
    floor = min(fits, key=lambda each: fits[each].fun)
    slope, offset = (round(float(value), 4) for value in fits[floor].x)
    return {"slope": slope, "offset": offset, "floor": floor}
