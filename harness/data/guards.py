"""Stop at columns that give the answer away."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints
from harness.data.copies import cell_codes
from harness.data.schema import Schema
from harness.errors import DataError, quoted
from harness.tasks.classification.checks import many_levels, strength

FEWEST_ROWS = 20
STRENGTH_BINS = 20
ROWS_FOR_BINS = 2000
GLANCE = 100  # rows
STRONG = 0.9
RECODED = 0.99


def check_columns(
    prepared: pd.DataFrame, y: Ints, schema: Schema, fair: Collection[str], copies: Ints | None
) -> list[str]:
    """Raise for a disguised target; return notes on strong columns."""
    if copies is not None:  # copies share every level and their label, which proves nothing
        first = np.unique(copies, return_index=True)[1]
        prepared, y = prepared.iloc[first], y[first]
    if y.size < FEWEST_ROWS or not schema.target.can_score(y):
        return []
    names = [name for name in schema.names("numeric", "ordinal", "categorical") if name not in fair]
    strong = [name for name in names if _checked_strength(prepared[name], y) >= STRONG]
    if not strong:
        return []
    return [
        f"{quoted(strong, 5)} alone nearly decides the label: check that it is known beforehand."
    ]


def _checked_strength(column: pd.Series, y: Ints) -> float:
    name, is_number = column.name, column.dtype == float
    # A glance settles most measurements, without numbering all their values.
    if is_number and np.unique(column.to_numpy()[:GLANCE]).size > many_levels(y):
        return strength(_binned(column.to_numpy()), y)
    codes = cell_codes(column)
    if codes.max() >= many_levels(y):
        return strength(_binned(column.to_numpy()) if is_number else codes, y)
    if (found := strength(codes, y)) >= RECODED:
        raise DataError(
            f"Column {name!r} is the target under another name or coding: its value gives the "
            f"label. Leave it out with --drop {name!r}, or use --keep {name!r} if it is fair."
        )
    return found


def _binned(values: Floats) -> Ints:
    sample = np.sort(values[:: 1 + values.size // ROWS_FOR_BINS])
    return np.searchsorted(sample[:: max(5, sample.size // STRENGTH_BINS)], values)
