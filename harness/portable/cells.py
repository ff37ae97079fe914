"""Which cells of text are numbers."""

import pandas as pd

from harness.portable.columns import MISSING

NOT_A_NUMBER = [
    *MISSING,
    *("none", "nil", "missing", "-", "--", ".", "n.a.", "\u2013", "\u2014", "<na>", "nat"),
    *("inf", "-inf", "+inf", "infinity", "-infinity", "#div/0!", "#value!", "#num!", "#ref!"),
]


def fits_number(cells: pd.Series, decimal: str) -> pd.Series:
    """Which cells are numbers under this decimal mark."""
    mark, grouping = ("\\.", ",") if decimal == "." else (",", "\\.")
    grouped = rf"[1-9]\d{{0,2}}(([{grouping} {chr(0xA0)}{chr(0x202F)}'’]\d{{3}})+|(,\d\d)+,\d{{3}})"
    number = rf"(({grouped}|\d+)({mark}\d*)?|{mark}\d+)([eE][-+]?\d+)?"
    sign, unit, space = "[-+\u2212]?", "[$€£¥]", "[ \u00a0\u202f]?"
    amount = rf"{sign}({unit}{space})?{sign}{number}({space}({unit}|%))?"
    return cells.str.fullmatch(rf"{amount}|\({amount}\)")


def present(cells: pd.Series) -> pd.Series:
    """The cells that hold a value, were their column one of numbers or dates."""
    return cells[~cells.str.lower().isin(NOT_A_NUMBER)]


def decimal_marks(cells: pd.Series) -> list[str]:
    """The marks under which every cell is a number."""
    return [mark for mark in ".," if fits_number(cells, mark).all()]
