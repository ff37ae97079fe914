"""The target's column and its weights, before they are understood."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from harness.errors import DataError
from harness.portable.cells import decimal_marks, present
from harness.portable.columns import as_labels
from harness.tasks.target import Weight


@dataclass(frozen=True)
class TargetColumn:
    """`is_typed` says that the source has types, so that a text "1" was meant as text.

    `table_mark` gives the decimal mark of the table's other columns, if they show one.
    """

    cells: pd.Series
    is_typed: bool
    table_mark: Callable[[], str | None]
    weights: pd.Series | None = None

    @property
    def name(self) -> str:
        return str(self.cells.name)

    @cached_property
    def counts(self) -> pd.Series:
        """How many rows have each text."""
        return as_labels(self.cells, "str", {}).value_counts()

    def decimal_mark(self, column: pd.Series) -> str | None:
        """None unless every cell is a number or missing."""
        if pd.api.types.is_numeric_dtype(column):
            return "."
        texts = [cell for cell in pd.unique(column) if isinstance(cell, str)]
        cells = present(pd.Series(texts, dtype="str").str.normalize("NFKC").str.strip())
        marks, marked = decimal_marks(cells), cells[cells.str.contains("[.,]")]
        if len(marks) < 2 or marked.empty:
            return next(iter(marks), None)
        if (mark := self.table_mark()) or not marked.str.contains(",").any():
            return mark or "."
        raise DataError(
            f"In column {column.name!r}, {marked.iloc[0]!r} could have a decimal mark or a "
            "thousands separator. Give the decimal mark: --decimal . or --decimal ,"
        )

    def weight(self) -> Weight | None:
        if self.weights is None:
            return None
        return Weight(str(self.weights.name), self.decimal_mark(self.weights) or ".")


def require_weights(weight: Weight, labelled: pd.DataFrame) -> None:
    values = weight.of(labelled)
    if (bad := np.flatnonzero(~(values >= 0))).size:
        cell = labelled[weight.column].iloc[bad[0]]
        found = "is blank" if pd.isna(cell) else f"has {str(cell)!r}"
        raise DataError(
            f"A weight must be a number, zero or more, but {weight.column!r} {found} in row "
            f"{labelled.index[bad[0]]}, counting from 0 ({bad.size:,} such rows). Correct or "
            "remove those rows."
        )
