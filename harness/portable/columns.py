"""Row-by-row conversions from a table as saved to the columns that a model sees."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from harness.portable.cells import by_cell, level_names, parse_levels, parse_numbers
from harness.portable.cells import parse_dates as parse_dates
from harness.portable.checks import (
    check_dates,
    check_letters,
    check_numbers,
    check_order,
    check_truths,
)
from harness.portable.inputs import to_frame
from harness.portable.measures import read_amounts, read_durations
from harness.portable.nested import read_records, read_series, read_tags, read_vectors

# A function, the columns that it reads, and its arguments. A check gives no columns.
# One that lists none comes first, and gives back the whole table with a column made plainer.
type Conversion = tuple[Callable[..., pd.DataFrame | None], list[str], Mapping[str, object]]

BLANK_WORD = "_blank_"
BLANKS = ("", BLANK_WORD)  # of a prepared category, and of a prepared text


def named(table: pd.DataFrame) -> pd.DataFrame:
    """Give every column a distinct text name."""
    names: dict[str, None] = {}
    for column in table.columns:
        name, copy = str(column).strip(), 0
        while (distinct := f"{name}.{copy}" if copy else name) in names:
            copy += 1
        names[distinct] = None
    return table.set_axis(list(names), axis=1)


def as_numbers(table: pd.DataFrame, decimal: str = ".") -> pd.DataFrame:
    """Floats that fit in 32 bits; infinities count as missing."""
    for name, kind in table.dtypes.items():
        if not pd.api.types.is_numeric_dtype(kind):
            table[name] = by_cell(
                table[name], lambda text: parse_numbers(text, decimal), decimal=decimal
            )
    values = table.to_numpy(dtype=float, na_value=np.nan)
    values = np.where(np.isinf(values), np.nan, values.clip(-1e30, 1e30))
    return pd.DataFrame(values, table.index, table.columns)


def as_levels(table: pd.DataFrame) -> pd.DataFrame:
    """Category names."""
    return pd.DataFrame({name: by_cell(table[name], level_names) for name in table})


def as_codes(table: pd.DataFrame, width: int) -> pd.DataFrame:
    """Category names such as 007, whose zeros a spreadsheet or pandas may have dropped."""
    return as_levels(table).map(lambda level: level.zfill(width) if level.isdigit() else level)


def as_marks(table: pd.DataFrame, decimal: str = ".") -> pd.DataFrame:
    """Numbers as categories, however they are spelled."""
    return as_levels(as_numbers(table, decimal))


def as_ranks(table: pd.DataFrame, order: Sequence[str]) -> pd.DataFrame:
    """Each level's position in a declared order."""
    ranks = {level: rank for rank, level in as_levels(pd.DataFrame(order))[0].items()}
    return as_levels(table).map(lambda level: ranks.get(level, np.nan)).astype(float)


def as_texts(table: pd.DataFrame) -> pd.DataFrame:
    """Free text; a blank becomes a word of its own, so no vocabulary is ever empty."""
    return pd.DataFrame(
        {name: by_cell(table[name], lambda text: text.replace("", BLANK_WORD)) for name in table}
    )


def as_shapes(table: pd.DataFrame, kept: Sequence[int] = ()) -> pd.DataFrame:
    """Codes and links with each number as 0, since a serial number could give the label away.

    `kept` are the places, among a cell's numbers, of those that stay.
    """

    def masked(cell: str) -> str:
        places = itertools.count()
        return re.sub(r"\d+", lambda number: number[0] if next(places) in kept else "0", cell)

    return as_texts(table).apply(lambda text: text.str.lower().map(masked).astype("str"))


def as_tags(table: pd.DataFrame) -> pd.DataFrame:
    """The lists that `read_tags` gives, as a word for each tag."""
    return as_texts(table.apply(lambda text: text.str.replace(r'[\[\]",]', "", regex=True)))


def as_entries(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a packed sparse matrix."""
    return table.fillna("").astype("str")


def as_date_parts(
    table: pd.DataFrame,
    pattern: str,
    parts: Sequence[str] = ("month", "weekday", "weekend", "hour"),
) -> pd.DataFrame:
    """A date's position is its year with a fraction, such as 2024.5."""
    found: dict[str, pd.Series] = {}
    for name in table:
        moment = parse_dates(table[name], pattern).dt
        day = moment.day_of_year - 1 + (moment.hour + moment.minute / 60) / 24
        every = {
            "month": moment.month,
            "weekday": moment.day_of_week,
            "weekend": moment.day_of_week // 5,
            "hour": moment.hour,
            "position": moment.year + day / 366,
        }
        found |= {f"{name} {part}": every[part] for part in parts}
    return pd.DataFrame(found, dtype=float)


def as_gap(table: pd.DataFrame, patterns: Sequence[str]) -> pd.DataFrame:
    """The days from the second column's date to the first's."""
    end, start = (
        parse_dates(table[name], pattern).dt.as_unit("us")
        for name, pattern in zip(table, patterns, strict=True)
    )
    return ((end - start) / pd.Timedelta(days=1)).to_frame(" since ".join(table))


def signed_log(values: Any) -> Any:
    """log1p, mirrored for negative numbers."""
    return np.sign(values) * np.log1p(np.abs(values))


def as_log(table: pd.DataFrame, name: str, decimal: str = ".") -> pd.DataFrame:
    return as_numbers(table, decimal).apply(signed_log).set_axis([name], axis=1)


def as_ratio(table: pd.DataFrame, name: str, decimal: str = ".") -> pd.DataFrame:
    """The first column over the second; missing where that is zero."""
    numbers = as_numbers(table, decimal)
    return as_numbers((numbers.iloc[:, 0] / numbers.iloc[:, 1]).to_frame(name))


def as_bins(
    table: pd.DataFrame, name: str, edges: list[float], labels: list[str], decimal: str = "."
) -> pd.DataFrame:
    """The label of each number's bin; an edge belongs to the bin above it."""
    numbers = as_numbers(table, decimal).iloc[:, 0]
    bins = pd.cut(numbers, [-np.inf, *edges, np.inf], labels=labels, right=False, ordered=False)
    return as_levels(bins.to_frame(name))


def without_missing(table: pd.DataFrame, spellings: Sequence[str]) -> pd.DataFrame:
    """Blank the cells that spell a missing value; "-999" stands for the number too."""
    if not spellings:
        return table
    numbers = pd.to_numeric(pd.Series(spellings), errors="coerce").dropna()
    is_missing = table.isin([*spellings, *numbers])
    truths = [name for name in table if pd.api.types.infer_dtype(table[name]) == "boolean"]
    is_missing[truths] = False  # False equals 0
    return table.mask(is_missing)


def made_plain(
    table: pd.DataFrame, conversions: Sequence[Conversion], missing: Sequence[str]
) -> pd.DataFrame:
    for convert, names, options in conversions:
        if not names:
            table = without_missing(convert(table, **options), missing)
    return table


def prepare(
    data: object, conversions: Sequence[Conversion], missing: Sequence[str] = ()
) -> pd.DataFrame:
    """Pick columns by name and give each the type that it had in training."""
    table = named(to_frame(data)).reset_index(drop=True)
    table = made_plain(without_missing(table, missing), conversions, missing)
    absent = {name for _, names, _ in conversions for name in names if name not in table}
    if absent:
        raise ValueError(f"The data lacks these columns: {sorted(absent)}")
    parts = [convert(table[names], **options) for convert, names, options in conversions if names]
    return pd.concat(parts, axis=1)


def as_labels(column: pd.Series, kind: str, respell: dict[str, str]) -> pd.Series:
    """The labels of the rows that have one."""
    labels = by_cell(column, lambda text: parse_levels(text).replace(respell), "NFC")
    labels = labels[labels != ""]
    return labels == "True" if kind == "bool" else labels.astype(kind)


# What a recipe may name of this module.
CONVERTERS = (
    *(prepare, as_numbers, as_levels, as_ranks, as_texts),
    *(as_codes, as_marks, as_date_parts, as_log, as_ratio, as_bins),
    *(as_shapes, as_tags, as_entries, as_gap),
    *(read_amounts, read_durations, read_records, read_series, read_tags, read_vectors),
    *(check_numbers, check_dates, check_letters, check_order, check_truths),
)
