"""Refuse cells that the conversions would turn into gaps or into other values.

Each cell is judged alone, by how training spelled its column, so no row's reading depends on
which rows come with it.
"""

from collections.abc import Callable, Sequence

import pandas as pd

from harness.portable.cells import (
    NOT_A_NUMBER,
    TRUTHS,
    by_cell,
    fits_number,
    level_names,
    parse_dates,
    parse_levels,
    parse_numbers,
)


def refuse_strays(
    column: pd.Series, is_read: Callable[[pd.Series], pd.Series], held: str, decimal: str = "."
) -> None:
    strays = column[~by_cell(column, is_read, decimal=decimal)]
    if len(strays):
        raise ValueError(
            f"Column {column.name!r} held {held} in training, but has {strays.tolist()[0]!r}. "
            "Write its cells as the training data did."
        )


def reads_as_number(
    text: pd.Series, decimal: str, symbols: str, lenient: bool, truths: bool = True
) -> pd.Series:
    """1,234 and 40% could each be two numbers, unless training had such `symbols`."""
    other = "," if decimal == "." else "."
    fits = fits_number(text, decimal)
    if other not in symbols:
        fits &= ~(text.str.contains(other, regex=False) & fits_number(text, other))
    if "%" not in symbols:
        fits &= ~text.str.contains("%")
    if lenient:  # words are missing there, but a number in another spelling is not
        fits |= parse_numbers(text, decimal).isna() & ~fits_number(text, other)
    return fits | text.str.lower().isin([*NOT_A_NUMBER, *TRUTHS] if truths else NOT_A_NUMBER)


def check_numbers(
    table: pd.DataFrame,
    decimal: str = ".",
    symbols: str = "",
    lenient: bool = False,
    truths: bool = False,
) -> None:
    for name, kind in table.dtypes.items():
        if not pd.api.types.is_numeric_dtype(kind):
            refuse_strays(
                table[name],
                lambda text: reads_as_number(text, decimal, symbols, lenient, truths),
                f"numbers such as 1234{decimal}5",
                decimal,
            )


def reads_as_date(text: pd.Series, pattern: str) -> pd.Series:
    return parse_dates(text, pattern).notna() | text.str.lower().isin(NOT_A_NUMBER)


def padded_as(dates: pd.Series, has_zeros: bool) -> pd.Series:
    return dates.str.match(r"(\d+\D)?0\d\D" if has_zeros else r"(\d+\D)?\d\D")


def check_dates(table: pd.DataFrame, pattern: str, padded: bool | None = None) -> None:
    """Another locale shows in its leading zeros, and may have day and month the other way round."""

    def is_read(text: pd.Series) -> pd.Series:
        is_foreign = padded is not None and padded_as(text, not padded)
        may_be_swapped = text.str.match(r"(0?\d\D|1[012]\D){2}")
        return reads_as_date(text, pattern) & ~(may_be_swapped & is_foreign)

    zeros = {None: "", True: " with leading zeros", False: " without leading zeros"}[padded]
    for name in table.select_dtypes(exclude=["datetime", "datetimetz"]):
        refuse_strays(table[name], is_read, f"{pattern} dates{zeros}")


def check_truths(table: pd.DataFrame) -> None:
    """Some programs write yes as -1, and surveys write no as 2."""
    known = [*NOT_A_NUMBER, *TRUTHS, "0", "1"]
    for name in table:
        refuse_strays(
            table[name], lambda text: parse_levels(text).str.lower().isin(known), "yes or no"
        )


def check_letters(table: pd.DataFrame, code_page: str) -> None:
    """If training's code page was a wrong guess, the model knows these words with other letters."""
    for name in table:
        used = set("".join(map(str, table[name].dropna().unique())))
        strays = {each for each in used if each.isalpha() and not each.encode(code_page, "ignore")}
        if strays:
            raise ValueError(
                f"Column {name!r} has the letter {min(strays)!r}, which {code_page} lacks. That "
                "was a guess at the training file's encoding, so run the study again with "
                "--encoding."
            )


def check_order(table: pd.DataFrame, order: Sequence[str]) -> None:
    known = ["", *by_cell(pd.Series(order), level_names)]
    for name in table:
        refuse_strays(table[name], lambda text: level_names(text).isin(known), f"only {order}")
