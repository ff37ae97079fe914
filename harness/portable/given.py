"""What lets a user's own estimator be fitted and scored just as they would do it."""

import base64
import pickle
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone

from harness.portable.columns import named, without_missing
from harness.portable.entry import Entry
from harness.portable.inputs import to_frame
from harness.portable.models import Around, Wrapper, from_margins


def with_params(estimator: BaseEstimator, **params: object) -> BaseEstimator:
    return clone(estimator).set_params(**params)


def embedded(python: str, text: str) -> Any:
    """An object whose source was not at hand. Its bytecode would crash another Python."""
    if not sys.version.startswith(f"{python}."):
        raise RuntimeError(f"This script holds a pickle that needs Python {python}.")
    return pickle.loads(base64.b64decode(text))


class RawColumns(Entry):
    """Gives the training table's columns in their order, and of their `kinds`.

    A kind is number, text, category, any, the pattern of dates written as text, or for a column
    that must tell a model nothing, blank_number or blank_text. `form` is what the user gave.
    """

    def __init__(
        self, kinds: Mapping[str, str], missing: Sequence[str] = (), form: str = "frame"
    ) -> None:
        self.kinds, self.missing, self.form = kinds, missing, form

    def convert(self, X: Any) -> Any:
        table = named(to_frame(X))
        blanks = {"blank_number": 0, "blank_text": "-"}
        if absent := [n for n, kind in self.kinds.items() if n not in table and kind not in blanks]:
            raise ValueError(f"The data lacks these columns: {absent}")
        table = without_missing(table.reindex(columns=list(self.kinds)), self.missing)
        for name, kind in self.kinds.items():
            if kind in blanks:
                table[name] = blanks[kind]
            elif (column := self.of_kind(table[name], kind)) is not None:
                table[name] = column
        if self.form == "column":
            return table.iloc[:, 0].fillna("")
        return table if self.form == "frame" else table.to_numpy()

    @staticmethod
    def of_kind(column: pd.Series, kind: str) -> pd.Series | None:
        """None if it is so already."""
        if kind == "any" or (kind == "number" and pd.api.types.is_numeric_dtype(column)):
            return None
        if kind == "number":
            return pd.to_numeric(column.astype(object))
        if kind == "category":
            return column.astype("category")
        if column.dtype.kind == "M":
            column = column.dt.tz_localize(None)
            column = column.dt.strftime(kind) if "%" in kind else column
        return column.astype("str")


class OwnDecisions(Around):
    """Where a model's `predict` is not its most probable class, moves that class just ahead."""

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        if hasattr(self.estimator_, "predict_proba"):
            proba = np.array(self.estimator_.predict_proba(X), dtype=float)
        else:
            proba = from_margins(self.estimator_.decision_function(X))
        called = self.classes_.searchsorted(np.ravel(self.estimator_.predict(X)))
        rows = np.flatnonzero(called != proba.argmax(axis=1))
        # The lead grows with its own probability, so that such rows keep their order.
        lead = 1 + 1e-6 * (1 + proba[rows, called[rows]])
        proba[rows, called[rows]] = proba[rows].max(axis=1) * lead
        proba[rows] /= proba[rows].sum(axis=1, keepdims=True)
        return proba


class Decoded(Wrapper):
    """Gives a model back the labels that an ensemble has replaced by numbers."""

    def __init__(self, estimator: BaseEstimator, labels: Sequence[Any]) -> None:
        self.estimator, self.labels = estimator, labels

    def fit(self, X: ArrayLike, y: Any, **options: ArrayLike) -> Self:
        self.classes_ = np.unique(y)
        self.estimator_ = clone(self.estimator).fit(X, np.take(self.labels, y), **options)
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(self.estimator_.predict_proba(X))
