"""Row-by-row conversions from a table as saved to the columns that a model sees."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "?"]
TRUTHS = {"true": 1, "yes": 1, "y": 1, "t": 1, "false": 0, "no": 0, "n": 0, "f": 0}


def named(table: pd.DataFrame) -> pd.DataFrame:
    """Give every column a distinct text name."""
    names: dict[str, None] = {}
    for column in table.columns:
        name, copy = str(column).strip(), 0
        while (distinct := f"{name}.{copy}" if copy else name) in names:
            copy += 1
        names[distinct] = None
    return table.set_axis(list(names), axis=1)


def by_cell(
    column: pd.Series, convert: Callable[[pd.Series], Any], form: str = "NFKC"
) -> pd.Series:
    """Convert each distinct cell once, as trimmed text in one Unicode form."""
    codes, cells = pd.factorize(column)
    text = pd.Series([*map(str, cells.tolist()), ""], dtype="str").str.normalize(form).str.strip()
    return pd.Series(convert(text)).take(codes).set_axis(column.index)


def parse_numbers(text: pd.Series, decimal: str = ".") -> pd.Series:
    """Read 1,234.5, $12, 40%, (7) and yes/no as numbers, and anything else as missing."""
    digits = text.str.replace("[ '’$€£¥%]", "", regex=True)
    digits = digits.str.replace(r"^\((.*)\)$", r"-\1", regex=True).str.replace("\u2212", "-")
    digits = digits.str.replace("," if decimal == "." else ".", "").str.replace(decimal, ".")
    valid = digits.str.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
    return digits.where(valid).astype(float).fillna(text.str.lower().map(TRUTHS).astype(float))


def as_numbers(table: pd.DataFrame, decimal: str = ".") -> pd.DataFrame:
    """Floats that fit in 32 bits; infinities count as missing."""
    for name, kind in table.dtypes.items():
        if not pd.api.types.is_numeric_dtype(kind):
            table[name] = by_cell(table[name], lambda text: parse_numbers(text, decimal))
    values = table.to_numpy(dtype=float, na_value=np.nan)
    values = np.where(np.isinf(values), np.nan, values.clip(-1e30, 1e30))
    return pd.DataFrame(values, table.index, table.columns)


def parse_levels(text: pd.Series) -> pd.Series:
    return text.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)


def as_levels(table: pd.DataFrame) -> pd.DataFrame:
    """Category names, in lower case but for short codes; any missing value is the level ""."""

    def levels(text: pd.Series) -> pd.Series:
        lower = text.str.lower()
        return parse_levels(text.where(text.str.len() <= 2, lower)).mask(lower.isin(MISSING), "")

    return pd.DataFrame({name: by_cell(table[name], levels) for name in table})


def as_ranks(table: pd.DataFrame, order: Sequence[str]) -> pd.DataFrame:
    """Each level's position in a declared order; other levels are missing."""
    ranks = {level: rank for rank, level in as_levels(pd.DataFrame(order))[0].items()}
    return as_levels(table).map(lambda level: ranks.get(level, np.nan)).astype(float)


def as_texts(table: pd.DataFrame) -> pd.DataFrame:
    """Free text; a blank becomes a word of its own, so no vocabulary is ever empty."""
    return pd.DataFrame(
        {name: by_cell(table[name], lambda text: text.replace("", "_blank_")) for name in table}
    )


def parse_dates(column: pd.Series, pattern: str) -> pd.Series:
    """Moments in UTC, from dates or from text in the given pattern."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return pd.to_datetime(column, utc=True)
    return by_cell(
        column, lambda text: pd.to_datetime(text, format=pattern, errors="coerce", utc=True)
    )


def as_date_parts(table: pd.DataFrame, pattern: str) -> pd.DataFrame:
    """Month, day of week, weekend and hour."""
    parts = {}
    for name in table:
        moment = parse_dates(table[name], pattern).dt
        parts[f"{name} month"] = moment.month
        parts[f"{name} weekday"] = moment.day_of_week
        parts[f"{name} weekend"] = moment.day_of_week // 5
        parts[f"{name} hour"] = moment.hour
    return pd.DataFrame(parts, dtype=float)


def signed_log(values: Any) -> Any:
    """log1p, mirrored for negative numbers."""
    return np.sign(values) * np.log1p(np.abs(values))


def as_log(table: pd.DataFrame, name: str, decimal: str = ".") -> pd.DataFrame:
    return signed_log(as_numbers(table, decimal)).set_axis([name], axis=1)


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


def prepare(table: Any, conversions: Sequence[tuple[Any, list[str], Any]]) -> pd.DataFrame:
    """Pick columns by name and give each the type that it had in training."""
    table = named(pd.DataFrame(table)).reset_index(drop=True)
    absent = [name for _, names, _ in conversions for name in names if name not in table]
    if absent:
        raise ValueError(f"The data lacks these columns: {absent}")
    parts = [convert(table[names], **options) for convert, names, options in conversions]
    return pd.concat(parts, axis=1)


def as_labels(column: pd.Series, kind: str, respell: dict[str, str]) -> pd.Series:
    """The labels of the rows that have one."""
    labels = by_cell(column, lambda text: parse_levels(text).replace(respell), "NFC")
    labels = labels[labels != ""]
    return labels == "True" if kind == "bool" else labels.astype(kind)


# What a recipe may name of this module.
CONVERTERS = (
    *(prepare, as_numbers, as_levels, as_ranks, as_texts),
    *(as_date_parts, as_log, as_ratio, as_bins),
)
