"""What lets a user's own estimator be fitted and scored just as they would do it."""

import base64
import pickle
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, clone

from harness.portable.columns import as_levels, named, without_missing
from harness.portable.entry import Entry
from harness.portable.matrices import entries_of
from harness.portable.models import Around, Wrapper, from_margins
from harness.portable.nested import structure


def with_params(estimator: BaseEstimator, **params: object) -> BaseEstimator:
    return clone(estimator).set_params(**params) if params else clone(estimator)


def embedded(python: str, text: str) -> Any:
    """An object whose source was not at hand. Its bytecode would crash another Python."""
    if not sys.version.startswith(f"{python}."):
        raise RuntimeError(f"This script holds a pickle that needs Python {python}.")
    return pickle.loads(base64.b64decode(text))


class RawColumns(Entry):
    """Gives the training table's columns in their order, and of their `kinds`.

    A kind is number, text, any, structure (lists or records), day (date objects), the pattern of
    dates written as text, the arguments of a category type, a period's type or, for a column that
    must tell a model nothing, blank_number or blank_text.
    """

    def __init__(self, kinds: Mapping[str, Any], missing: Sequence[str] = ()) -> None:
        self.kinds, self.missing = kinds, missing

    def convert(self, X: Any) -> Any:
        table = named(X)
        needed = [name for name, kind in self.kinds.items() if not str(kind).startswith("blank")]
        if absent := [name for name in needed if name not in table]:
            raise ValueError(f"The data lacks these columns: {absent}")
        table = without_missing(table.reindex(columns=list(self.kinds)), self.missing)
        types = table.dtypes
        for name, kind in self.kinds.items():
            if kind != "any" and not (kind == "number" and types[name].kind in "iuf"):
                table[name] = of_kind(table[name], kind)
        return table


def of_kind(column: pd.Series, kind: Any) -> Any:
    if isinstance(kind, dict):
        written = as_levels(pd.DataFrame({"": kind["categories"]}))[""].tolist()
        known = dict(zip(written, kind["categories"], strict=True))
        known = known if len(known) == len(written) else {}  # some differ only in case
        values = as_levels(column.to_frame(""))[""].map(known).astype(object)
        values = values.where(values.notna(), column.astype(object))
        unseen = [each for each in values.dropna().unique() if each not in kind["categories"]]
        return pd.Categorical(values, [*kind["categories"], *unseen], kind["ordered"])
    if kind.startswith("blank"):
        return 0 if kind == "blank_number" else "-"
    if kind == "structure":
        return column.astype(object).map(lambda c: structure(c) if isinstance(c, str) else c)
    if kind == "day":
        return pd.to_datetime(column).dt.date
    if kind.startswith("period["):
        return pd.PeriodIndex(column.astype("str"), dtype=kind).array
    if kind == "number":
        return pd.to_numeric(column.astype(object).replace({"True": 1, "False": 0})).astype(float)
    if column.dtype.kind == "M":
        column, pattern = column.dt.tz_localize(None), kind.partition(" until ")[0]
        if "%q" in pattern or pattern.endswith("..."):
            raise ValueError(f"Write the periods in {column.name!r} as the training data did.")
        column = column.dt.strftime(pattern) if "%" in pattern else column
    return column.astype("str")


class RawArray(RawColumns):
    def convert(self, X: Any) -> Any:
        return super().convert(X).to_numpy()


class RawTexts(RawColumns):
    def convert(self, X: Any) -> Any:
        return super().convert(X).iloc[:, 0].fillna("")


class RawSparse(RawColumns):
    def convert(self, X: Any) -> Any:
        table = super().convert(X)
        if pd.api.types.is_numeric_dtype(table.dtypes.iloc[0]):
            return sparse.csr_matrix(table.to_numpy(dtype=float))
        rows, features, sizes = entries_of(table.iloc[:, 0].fillna(""))
        width = int(table.columns[0].split()[-2])  # as `inputs.packed` named it
        values = np.where(features % 2, -sizes, sizes)
        return sparse.csr_matrix((values, (rows, features // 2)), (len(table), width))


ENTRIES = {"frame": RawColumns, "array": RawArray, "column": RawTexts, "sparse": RawSparse}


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
