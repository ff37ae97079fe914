"""The standard error that a run stores beside each score."""

import numpy as np

from harness.base.arrays import Floats


def corrected_se(scores: Floats, test_share: float) -> float:
    """Nadeau and Bengio's standard error, which allows for folds sharing training rows."""
    return float(np.std(scores, ddof=1) * np.sqrt(1 / len(scores) + test_share))
