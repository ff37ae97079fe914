"""Read a quantity to predict, and give a model's predictions as a table."""

from typing import Any

import pandas as pd

from harness.portable.columns import as_numbers


def as_amounts(column: pd.Series, decimal: str = ".") -> pd.Series:
    """The values of the rows that have one."""
    return as_numbers(column.to_frame(), decimal).iloc[:, 0].dropna()


def predicted_values(model: Any, table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"predicted": model.predict(table)}, table.index)


def predicted_classes(model: Any, table: pd.DataFrame) -> pd.DataFrame:
    proba = pd.DataFrame(model.predict_proba(table), table.index, model.classes_)
    predicted = pd.DataFrame({"predicted": model.predict(table)}, table.index)
    return predicted.join(proba.add_prefix("proba_"))
