"""Keep a data frame, with its names and categories, through a pipeline."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer


class FrameStep(BaseEstimator):
    """A step whose output is always a data frame."""

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        self.fit_transform(X, y)
        return self

    def set_output(self, transform: str | None = None) -> Self:
        return self

    def get_feature_names_out(self, input_features: object = None) -> Any:
        return np.array(self.names_, dtype=object)


class Categories(FrameStep):
    """Gives columns the `category` type. A level that training never saw becomes missing."""

    def fit_transform(self, X: pd.DataFrame, y: object = None) -> pd.DataFrame:
        self.names_ = list(X)
        self.levels_ = {name: sorted(set(X[name])) for name in X}
        return self.transform(X)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        columns = {
            name: pd.Categorical.from_codes(pd.Index(levels).get_indexer(X[name]), levels)
            for name, levels in self.levels_.items()
        }
        return pd.DataFrame(columns, X.index)


class Framed(FrameStep):
    """Gives a step's output as a data frame, under the names that the step gives."""

    def __init__(self, step: BaseEstimator, prefix: str = "") -> None:
        self.step, self.prefix = step, prefix

    def fit_transform(self, X: pd.DataFrame, y: object = None) -> pd.DataFrame:
        self.step_ = clone(self.step)
        made = self.step_.fit_transform(X, y)
        self.names_ = [f"{self.prefix}{name}" for name in self._names(X, made)]
        return self._frame(X, made)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return self._frame(X, self.step_.transform(X))

    def _names(self, X: pd.DataFrame, made: Any) -> list[str]:
        if isinstance(made, pd.DataFrame):
            return list(made)
        try:
            return list(self.step_.get_feature_names_out())
        except AttributeError:  # a step need not name its output
            if X.shape == made.shape:
                return list(X)
            return [f"{type(self.step).__name__.lower()}{n}" for n in range(made.shape[1])]

    def _frame(self, X: pd.DataFrame, made: Any) -> pd.DataFrame:
        table = pd.DataFrame(made.toarray() if sparse.issparse(made) else made)
        table = table.set_axis(self.names_, axis=1).set_axis(X.index).infer_objects()
        levels = pd.DataFrame(X).select_dtypes("category").dtypes
        return table.astype(levels.filter(table.select_dtypes("str").columns).to_dict())


def with_frames(columns: ColumnTransformer) -> ColumnTransformer:
    """Have the blocks joined into a data frame, under their own names."""
    return columns.set_params(verbose_feature_names_out=False).set_output(transform="pandas")


def as_array(table: pd.DataFrame) -> Any:
    return np.asarray(table)
