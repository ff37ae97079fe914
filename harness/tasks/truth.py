"""What predictions are judged against."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints, Mask, Ys


@dataclass(frozen=True)
class Truth:
    """Some rows' `y`, how much each counts, and the `columns` that a user's metric reads."""

    y: Ys
    weights: Floats | None = None
    columns: pd.DataFrame | None = None

    @classmethod
    def joined(cls, parts: Sequence[Truth]) -> Truth:
        weights = [each.weights for each in parts if each.weights is not None]
        columns = [each.columns for each in parts if each.columns is not None]
        return cls(
            np.concatenate([each.y for each in parts]),
            np.concatenate(weights) if weights else None,
            pd.concat(columns) if columns else None,
        )

    def __getitem__(self, rows: Ints | Mask) -> Truth:
        weights = None if self.weights is None else self.weights[rows]
        return Truth(
            self.y[rows], weights, None if self.columns is None else self.columns.iloc[rows]
        )

    def __len__(self) -> int:
        return self.y.size

    def mean(self, values: Floats | Mask) -> Floats:
        """Of values shaped (..., rows)."""
        return np.asarray(np.average(values, axis=-1, weights=self.weights))


def effective_size(weights: Floats) -> float:
    """Kish's: how many equal rows give as precise a mean as rows of these weights."""
    return float(weights.sum() ** 2 / np.square(weights).sum())
