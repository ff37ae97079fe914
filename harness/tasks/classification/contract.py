"""What every fitted classifier promises."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from harness.tasks.classification.target import Target


def promises(
    model: BaseEstimator, table: pd.DataFrame, target: Target
) -> Iterator[tuple[object, str]]:
    """For each promise: whether it holds, and what to say if it does not."""
    proba = model.predict_proba(table)
    yield list(model.classes_) == target.classes, "its classes are not sorted"
    yield proba.shape == (len(table), target.width), "probabilities have a wrong shape"
    yield np.allclose(proba.sum(axis=1), 1, atol=1e-4), "probabilities do not sum to 1"
    likeliest = model.classes_[proba.argmax(axis=1)]
    yield (model.predict(table) == likeliest).all(), "predict is not the most probable class"
