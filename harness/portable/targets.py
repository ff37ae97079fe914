"""Read a quantity to predict."""

import pandas as pd

from harness.portable.columns import as_numbers


def as_amounts(column: pd.Series, decimal: str = ".") -> pd.Series:
    """The values of the rows that have one."""
    return as_numbers(column.to_frame(), decimal).iloc[:, 0].dropna()
