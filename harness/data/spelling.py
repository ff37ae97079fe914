"""Work out how a column spells its numbers and dates."""

from collections.abc import Iterable

import pandas as pd

from harness.errors import DataError
from harness.portable.cells import decimal_marks

DATE_SHAPE = (
    r"(\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}日?"
    r"|\d{1,2}[- ][A-Za-z]{3,9}[- ,]+\d{2,4}|[A-Za-z]{3,9}\.? \d{1,2},? \d{4})([ T,].*)?"
)
CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S.%f")
NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y")
SAMPLE = 200


def agreed_mark(columns: Iterable[pd.Series]) -> str | None:
    """The decimal mark of a table, if the columns that can tell all agree."""
    told = {marks[0] for marks in map(decimal_marks, columns) if len(marks) == 1}
    return told.pop() if len(told) == 1 else None


def ambiguous_number(name: str, cell: str) -> DataError:
    return DataError(
        f"In column {name!r}, {cell!r} could have a decimal mark or a thousands separator. "
        "Give the decimal mark: --decimal . or --decimal ,"
    )


def settle_decimal(name: str, cells: pd.Series, table_mark: str | None) -> str | None:
    """The decimal mark of a column of text, or None if it is not all numbers."""
    if cells.empty or not decimal_marks(cells.head(SAMPLE)) or not (marks := decimal_marks(cells)):
        return None
    marked = cells[cells.str.contains("[.,]")]
    if len(marks) == 1 or marked.empty:
        return marks[0]
    if table_mark:
        return table_mark
    if marked.str.contains(",").any():
        raise ambiguous_number(name, marked.iloc[0])
    return "."


def _date_patterns(order: str | None) -> list[str]:
    orders = {"dmy": ["%d %m"], "mdy": ["%m %d"], None: ["%d %m", "%m %d"]}[order]
    days = [
        f"{day_month} {year}".replace(" ", separator)
        for separator in "/.-"
        for year in ("%Y", "%y")
        for day_month in orders
    ]
    days += ["%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", *NAMED_MONTHS]
    return [day + clock for clock in CLOCKS for day in days]


def order_of(pattern: str) -> str | None:
    """The --date-order of a pattern that needs one."""
    return {"%d%m": "dmy", "%m%d": "mdy"}.get(pattern[:2] + pattern[3:5])


def _dates(cells: pd.Series, pattern: str) -> pd.Series:
    return pd.to_datetime(cells, format=pattern, errors="coerce", utc=True)


def settle_dates(
    name: str, cells: pd.Series, order: str | None, known: str | None = None
) -> str | None:
    """The pattern of a column of dates, or None if it is not one. `known` settles a tie."""
    head = cells.head(SAMPLE)
    if cells.empty or head.str.fullmatch(DATE_SHAPE).mean() < 0.9:
        return None
    if _dates(cells, "ISO8601").notna().all():
        return "ISO8601"
    shares = {p: _dates(head, p).notna().mean() for p in ["ISO8601", *_date_patterns(order)]}
    readings = {p: _dates(cells, p) for p, share in shares.items() if share >= 0.5}
    whole = [pattern for pattern, dates in readings.items() if dates.notna().all()]
    if not readings:
        return None
    if not whole:
        best = max(readings.values(), key=lambda dates: dates.count())
        raise DataError(
            f"Column {name!r} holds dates, but {cells[best.isna()].iloc[0]!r} is not written like "
            "the others. Correct it, name it with --missing, or use --categorical or --drop."
        )
    if alike := [pattern for pattern in whole if known and pattern.split()[0] == known.split()[0]]:
        return alike[0]
    if (differing := cells[readings[whole[0]] != readings[whole[-1]]]).size:
        raise DataError(
            f"In column {name!r}, {differing.iloc[0]!r} could be day-first or month-first. "
            "Say which: --date-order dmy or --date-order mdy."
        )
    return whole[0]
