"""Stop at columns that give the answer away."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from harness.base.arrays import Ints, Ys
from harness.data.schema import Schema
from harness.errors import DataError, quoted

FEWEST_ROWS = 20
STRONG = 0.9


def check_columns(
    prepared: pd.DataFrame, y: Ys, schema: Schema, fair: Collection[str], copies: Ints | None
) -> list[str]:
    """Raise for a disguised target; return notes on strong columns."""
    if copies is not None:  # copies share every level and their label, which proves nothing
        first = np.unique(copies, return_index=True)[1]
        prepared, y = prepared.iloc[first], y[first]
    if y.size < FEWEST_ROWS or not schema.target.can_score(y):
        return []
    strong = []
    for name in schema.names("numeric", "ordinal", "categorical"):
        strength = 0 if name in fair else schema.target.strength(prepared[name], y)
        if strength == np.inf:
            raise DataError(
                f"Column {name!r} is the target under another name, coding or unit: its value "
                f"gives the label. Leave it out with --drop {name!r}, or use --keep {name!r} if "
                "it is fair."
            )
        if strength >= STRONG:
            strong.append(name)
    if not strong:
        return []
    return [
        f"{quoted(strong, 5)} alone nearly decides the label: check that it is known beforehand."
    ]
