"""A classifier's predictions as the columns of a run, and back."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from harness.base.arrays import Floats, Ints
from harness.tasks.classification.target import Target

COLUMNS = {"actual": pa.string(), "predicted": pa.string(), "proba": pa.list_(pa.float64())}
SCORED = ("actual", "proba")  # enough to score them again


def recipe_columns(target: Target, threshold: float | None) -> dict[str, Any]:
    """Between two classes, the most probable one is a threshold of one half."""
    if target.positive is None:
        return {}
    return {"threshold": 0.5 if threshold is None else threshold}


def prediction_columns(
    target: Target, y: Ints, proba: Floats, threshold: float | None
) -> dict[str, pa.Array]:
    names = pa.array(target.names)
    return {
        "actual": names.take(y),
        "predicted": names.take(target.decide(proba, threshold)),
        "proba": pa.ListArray.from_arrays(np.arange(y.size + 1) * target.width, proba.ravel()),
    }


def y_of(target: Target, stored: pa.Table) -> Ints:
    return target.encode_names(stored["actual"].to_pandas())


def outputs_of(stored: pa.Table) -> Floats:
    return np.reshape(pc.list_flatten(stored["proba"]).to_numpy(), (len(stored), -1))


def gap_to_stored(
    target: Target, stored: pd.DataFrame, y: Ints, proba: Floats, threshold: float | None
) -> float:
    """The largest difference in a probability; infinite if the stored labels do not fit."""
    if not np.array_equal(target.encode_names(stored["actual"]), y):
        return np.inf
    before = np.stack(stored["proba"].to_list())
    if not np.array_equal(
        target.encode_names(stored["predicted"]), target.decide(before, threshold)
    ):
        return np.inf
    return float(np.abs(proba - before).max())
