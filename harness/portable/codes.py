"""Categories for a model that is told their positions."""

import pandas as pd


def codes_first(table: pd.DataFrame) -> pd.DataFrame:
    """The categorical columns as whole numbers, -1 for a new level, and then the others."""
    levels = table.select_dtypes("category")
    codes = pd.DataFrame({name: levels[name].cat.codes for name in levels}, table.index)
    return pd.concat([codes, table.drop(columns=levels.columns)], axis=1)
