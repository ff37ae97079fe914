"""What a caller has in memory, as one data frame."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from harness.errors import DataError
from harness.portable.columns import named
from harness.portable.inputs import to_frame

KINDS = (
    "a pandas or Polars frame, an Arrow table, a NumPy array, a SciPy sparse matrix, "
    "or a list of rows or of texts"
)


def as_frame(data: object) -> pd.DataFrame:
    """A pandas frame keeps its index. A wide sparse matrix becomes one packed column."""
    _require_table(data)
    try:
        return to_frame(data)
    except (ValueError, TypeError) as error:
        raise DataError(f"Cannot make a table of this {type(data).__name__}: {error}") from error


def notes_on_index(index: pd.Index | None, columns: pd.Index) -> list[str]:
    """As in scikit-learn, an index is no feature. One that may have been meant as one is named."""
    if index is None:
        return []
    has_names = any(name is not None and str(name) not in columns for name in index.names)
    if not (has_names or isinstance(index, pd.DatetimeIndex | pd.PeriodIndex)):
        return []
    return ["The frame's index is left out. To use it as a column, call reset_index()."]


def _require_table(data: Any) -> None:
    is_known = isinstance(data, Sequence | Mapping) or any(
        hasattr(type(data), name) for name in ("shape", "to_pandas", "collect")
    )
    if not is_known or isinstance(data, str | bytes):
        raise DataError(f"The data is a {type(data).__name__}, but should be {KINDS}.")
    is_array = isinstance(data, np.ndarray) or sparse.issparse(data)
    if is_array and data.ndim not in ((2,) if sparse.issparse(data) else (1, 2)):
        raise DataError(
            f"The array has the shape {data.shape}, but needs two dimensions: rows and columns. "
            "X.reshape(len(X), -1) gives it those."
        )
    if isinstance(data, list | tuple):
        widths = {len(row) for row in data if isinstance(row, list | tuple | np.ndarray)}
        if len(widths) > 1:  # pandas would pad the short ones
            raise DataError(
                f"The rows have from {min(widths)} to {max(widths)} values. Give each the same "
                "number, with None for a missing one."
            )


def joined(X: object, y: object, name: str = "target") -> tuple[pd.DataFrame, str]:
    """The table with `y` as its last column, and that column's name.

    That is y's own name or else `name`, with underscores added while X has a column called so.
    """
    table, labels = as_frame(X), _as_column(y)
    if len(labels) != len(table):
        raise DataError(f"X has {len(table):,} rows, but y has {len(labels):,}.")
    if _has_index(X) and _has_index(y) and not labels.index.equals(table.index):
        raise DataError(
            "The indexes of X and y differ, so their rows may not match. Give y.loc[X.index] to "
            "match them by index, or y.to_numpy() to match them by position."
        )
    if isinstance(labels.name, str) and labels.name.strip():
        name = labels.name.strip()
    taken = set(named(table.head(0)))
    while name in taken:
        name += "_"
    table = table.copy(deep=False)
    table[name] = labels.array
    return table.set_axis(labels.index) if _has_index(y) else table, name


def _has_index(data: object) -> bool:
    return isinstance(data, pd.DataFrame | pd.Series)


def _as_column(y: Any) -> pd.Series:
    if isinstance(y, str | bytes) or not hasattr(y, "__len__"):
        raise DataError(
            f"y is a {type(y).__name__}, but should hold a label for each row. To name a column "
            "of the table, give target=."
        )
    if isinstance(y, pd.Index | pd.api.extensions.ExtensionArray):
        y = pd.Series(y)
    table = as_frame(y)
    if table.shape[1] > 1:
        raise DataError(
            f"y has {table.shape[1]} columns, but one target is predicted at a time. Give one "
            "column; for one-hot labels, that is y.argmax(axis=1)."
        )
    column = table.iloc[:, 0] if table.shape[1] else pd.Series()
    has_name = getattr(y, "name", None) or hasattr(y, "columns")
    return column if has_name else column.rename(None)
