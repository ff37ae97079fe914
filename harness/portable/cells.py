"""What a cell of text says: a number, a level, a date or nothing."""

from collections.abc import Callable

import pandas as pd

MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "?"]
WHOLE = r"^(-?\d+)\.0+$"
TRUTHS = {"true": 1, "yes": 1, "y": 1, "t": 1, "false": 0, "no": 0, "n": 0, "f": 0}
NOT_A_NUMBER = [
    *MISSING,
    *("none", "nil", "missing", "-", "--", ".", "n.a.", "\u2013", "\u2014", "<na>", "nat"),
    *("inf", "-inf", "+inf", "infinity", "-infinity", "#div/0!", "#value!", "#num!", "#ref!"),
]


def plain_cells(column: pd.Series) -> pd.Series:
    """A column of lists or records counts as their text."""
    if column.dtype == object and not column.map(pd.api.types.is_scalar).all():
        return column.map(str, na_action="ignore")
    return column


def by_cell(
    column: pd.Series,
    convert: Callable[[pd.Series], pd.Series],
    form: str = "NFKC",
    decimal: str = ".",
) -> pd.Series:
    """Convert each distinct cell once, as trimmed text in one Unicode form."""
    codes, cells = pd.factorize(plain_cells(column))
    texts = [c if isinstance(c, str) else str(c).replace(".", decimal) for c in cells.tolist()]
    text = pd.Series([*texts, ""], dtype="str").str.normalize(form).str.strip()
    return convert(text).take(codes).set_axis(column.index)


def parse_numbers(text: pd.Series, decimal: str = ".") -> pd.Series:
    """Read 1,234.5, $12, 40%, (7) and yes/no as numbers, and anything else as missing."""
    digits = text.str.replace("[ '’$€£¥%]", "", regex=True)
    digits = digits.str.replace(r"^\((.*)\)$", r"-\1", regex=True).str.replace("\u2212", "-")
    digits = digits.str.replace("," if decimal == "." else ".", "").str.replace(decimal, ".")
    valid = digits.str.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
    return digits.where(valid).astype(float).fillna(text.str.lower().map(TRUTHS).astype(float))


def parse_levels(text: pd.Series) -> pd.Series:
    return text.str.replace(WHOLE, r"\1", regex=True)


def level_names(column: pd.Series) -> pd.Series:
    text = column.astype("str").fillna("").str.normalize("NFKC").str.strip()
    text = text.where(text.str.len() <= 2, text.str.lower())  # short codes keep their case
    return text.mask(text.str.lower().isin(MISSING), "").str.replace(WHOLE, r"\1", regex=True)


def parse_dates(column: pd.Series, pattern: str) -> pd.Series:
    """Moments in UTC, from dates or from text in the given pattern."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return pd.to_datetime(column, utc=True)
    return by_cell(column, lambda text: dates_of(text, pattern))


def without_zone_name(text: pd.Series) -> pd.Series:
    """UTC is assumed anyway, and a name in brackets follows an offset."""
    return text.str.replace(r"(:\d\d[.\d]*) ?(?:UTC|GMT)$|([-+]\d{4}) \(.*\)$", r"\1\2", regex=True)


def dates_of(text: pd.Series, pattern: str) -> pd.Series:
    """Beyond strptime: Q%q is a quarter, and "%y until 2030" says which century is meant."""
    pattern, _, last_year = pattern.partition(" until ")
    if "%q" in pattern:
        text = text.str.replace(r"Q(\d)", lambda found: f"Q{3 * int(found[1]) - 2}", regex=True)
        pattern = pattern.replace("%q", "%m")
    elif "%V" in pattern:  # a week is its Monday
        text, pattern = text + " 1", pattern + " %u"
    elif pattern.endswith("/..."):  # a span is its start
        text, pattern = text.str.replace("/.*", "", regex=True), pattern[:-4]
    dates = pd.to_datetime(without_zone_name(text), format=pattern, errors="coerce", utc=True)
    if last_year:
        century = pd.DateOffset(years=100)
        dates = dates.mask(dates.dt.year > int(last_year), dates - century)
        dates = dates.mask(dates.dt.year <= int(last_year) - 100, dates + century)
    return dates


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
