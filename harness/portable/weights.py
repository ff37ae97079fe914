"""Bring the rows' weights to a pipeline's model."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline

from harness.portable.columns import as_numbers, named


def weight_options(weights: ArrayLike | None, use: str | None, key: str = "") -> dict[str, Any]:
    """Relative weights average 1, so that their unit does not change a model's penalties.

    `key` leads the keyword for a model that is itself a pipeline.
    """
    if weights is None or use is None:
        return {}
    given = np.asarray(weights, dtype=float)
    return {f"{key}sample_weight": given / given.mean() if use == "relative" else given}


class WeightedPipeline(Pipeline):
    """Weighs rows by `sample_weight`, or else by the training table's `column`."""

    def __init__(
        self,
        steps: list[tuple[str, Any]],
        *,
        use: str | None = None,
        key: str = "",
        column: str | None = None,
        decimal: str = ".",
        memory: None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(steps, memory=memory, verbose=verbose)
        self.use, self.key, self.column, self.decimal = use, key, column, decimal

    def fit(self, X: pd.DataFrame, y: ArrayLike, sample_weight: Any = None) -> Self:
        if sample_weight is None and self.column is not None:
            if self.column not in (table := named(pd.DataFrame(X))):
                raise ValueError(f"Training needs the column {self.column!r}, or sample_weight.")
            sample_weight = as_numbers(table[[self.column]], self.decimal).iloc[:, 0]
        if sample_weight is not None and not (kept := np.asarray(sample_weight) != 0).all():
            X, y, sample_weight = X[kept], np.asarray(y)[kept], np.asarray(sample_weight)[kept]
        options = weight_options(sample_weight, self.use, self.key)
        super().fit(X, y, **{f"{self.steps[-1][0]}__{name}": options[name] for name in options})
        return self


class WeightedThreshold(FixedThresholdClassifier):
    """Passes weights on, which scikit-learn's own does only under metadata routing."""

    def fit(self, X: ArrayLike, y: ArrayLike, **options: ArrayLike) -> Self:
        self.estimator_ = clone(self.estimator).fit(X, y, **options)
        return self
