"""Short readers for the script of a clean table. They raise at what the full ones would mend."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from harness.portable.cells import MISSING, TRUTHS


def plain_csv(path: str | Path, sep: str, texts: Sequence[str]) -> pd.DataFrame:
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        rows = csv.reader(file, delimiter=sep, strict=True, skipinitialspace=True)
        if len(widths := {len(row) for row in rows if row}) > 1:
            raise ValueError(f"The rows of {path} have different numbers of cells.")
    layout = {"sep": sep, "skipinitialspace": True, "skip_blank_lines": widths != {1}}
    cells = {"dtype": dict.fromkeys(texts, "str"), "keep_default_na": False, "na_values": [""]}
    return pd.read_csv(path, **layout, **cells)


def plain_labelled(table: pd.DataFrame, target: str) -> tuple[pd.DataFrame, pd.Series]:
    table = table[~table[target].astype("str").fillna("").str.strip().str.lower().isin(MISSING)]
    return table.drop(columns=target), table[target]


def plain_truths(column: pd.Series) -> pd.Series:
    truths = column.astype("str").str.strip().str.lower().astype(object).replace(TRUTHS)
    if not pd.to_numeric(truths, errors="coerce").dropna().isin([0, 1]).all():
        raise ValueError(f"{column.name!r} held yes or no in training, not other numbers.")
    return truths


def plain_numbers(column: pd.Series) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(column):
        column = column.astype("str").str.strip().str.lower().replace(MISSING, np.nan)
        if len(words := column[pd.to_numeric(column, errors="coerce").isna()].dropna()):
            raise ValueError(f"{column.name!r} held numbers in training, not {words.iloc[0]!r}.")
    return column.astype(float).replace([np.inf, -np.inf], np.nan).clip(-1e30, 1e30)


def plain_texts(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.normalize("NFKC").str.strip().replace("", "_blank_")
