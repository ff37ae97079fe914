"""Work out how a column spells its numbers, durations and dates."""

import re
import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from harness.errors import DataError
from harness.portable.cells import dates_of, decimal_marks, without_zone_name
from harness.portable.checks import padded_as
from harness.portable.measures import ABRIDGED, MAGNITUDE, SCALES, parse_durations

DATE_SHAPE = (
    r"(\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}日?"
    r"|\d{1,2}[- ][A-Za-z]{3,9}[- ,]+\d{2,4}|[A-Za-z]{3,9}\.? \d{1,2},? \d{4})([ T,].*)?"
    r"|\d{8}T\d{4}\S*"
    r"|.{0,12}(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).{0,24}(19|20)\d\d.{0,64}"
    r"|(19|20)\d\d.[A-Za-z]{3}.\d\d.{0,24}"
)
# Of SAS, web servers, Twitter and browsers: pandas cannot guess these.
STAMPS = (
    *("%d%b%Y", "%d%b%Y:%H:%M:%S", "%d/%b/%Y:%H:%M:%S %z", "%a %b %d %H:%M:%S %z %Y"),
    *("%b %d, %Y, %I:%M %p", "%b %d, %Y, %I:%M:%S %p"),
)
GUESSED_FROM = 8  # cells
CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S.%f")
NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y")
PERIODS = (
    *("%Y-%m", "%Y/%m", "%YM%m", "%Y年%m月", "%m/%Y", "%m-%Y", "%b %Y", "%B %Y", "%b-%Y", "%b-%y"),
    *("%YQ%q", "%Y-Q%q", "%Y Q%q", "Q%q %Y", "Q%q-%Y", "%G-W%V", "%GW%V", "%Y-%m-%d/..."),
)
PERIOD_SHAPE = (
    r"(19|20)\d\d[-/ 年]?[MQW]?\d\d?月?|\w{1,9}[-/ ](19|20)\d\d"
    r"|[A-Za-z]{3}-\d\d|[-\d]{10}/[-\d]{10}"
)
CURRENCY = (
    r"(?:USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|AUD|CAD|SEK|NOK|DKK|PLN|BRL|Rs\.?|[A-Z]{1,2}\$|[₹₩₽₺])"
)
UNIT = (
    r"[^\W\d_][^\s\d]{0,11}[23]?(?: [^\W\d_]{1,6}\.?)?|° ?[CFK]?"
    r"|[^\W\d_]{0,4}/(?:100 ?)?[^\W\d_]{1,6}"
)
# What may follow a whole number with no space. Any other ending makes it a code, such as 12A.
JOINED_UNITS = re.compile(
    r"[kmμ]?g|[kcmμn]?m[23]?|[mdc]?[lL]|lb|oz|ft|in|mi|[mμ]?s|sec|min|h|hr|d|day|wk|mo|y|yr|year"
    r"|KG|Kg|CM|KM|LB|[kKMGT]i?[bB]|[kMG]?Hz|[kM]?Wh?|mAh|hp|cc|px|rpm|bpm|mph|kph|k?cal|sqft"
    r"|.*[°/].*|[^ -~]+"
)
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


def settle_unit(cells: pd.Series) -> str:
    """The unit that most cells have after their number, or the currency before it, if any."""
    head = cells.head(SAMPLE)
    # 12K alone may be a code.
    are_abridged = head.str.contains(r"\dk\+?$|[.,$€£¥]\d+[KMB]\+?$").any() or (
        head.str.endswith("K").any() and head.str.isdigit().any()
    )
    if are_abridged and head.str.fullmatch(rf"[<>$€£¥]?-?[\d.,]+{MAGNITUDE}\+?").all():
        return ABRIDGED
    found = head.str.extract(
        rf"^[<>=≤≥~≈ ]*(?:(?P<before>{CURRENCY}) ?-?[\d.,' ]+"
        rf"|[-+\u2212]?[$€£¥]?(?P<number>[\d.,' ]*\d)\+?(?P<space> ?)(?P<after>{UNIT}))$"
    )
    units = found["before"].fillna(found["after"]).str.rstrip(".").dropna()
    singular = units.str.lower().str.replace(r"(..)s$", r"\1", regex=True)
    if len(units) == len(head) and (scale := _scale_of(cells)):
        return scale
    if len(units) < max(1, len(head) / 2) or singular.value_counts(normalize=True).max() < 0.9:
        return ""
    usual = singular.mode()[0]
    spellings = units[singular == usual].str[: len(usual)]
    if {"m", "M"} <= set(spellings.str[0]) and len(usual) < 3:
        return ""  # 5 mW is not 5 MW
    unit, numbers = str(spellings.mode()[0]), found["number"].dropna()
    is_joined = (found["space"] == "").any() and not numbers.str.contains(r"[.,]").any()
    is_code = numbers.str.match(r"0\d").any() or (is_joined and not JOINED_UNITS.fullmatch(unit))
    return "" if is_code else unit


def _scale_of(cells: pd.Series) -> str | None:
    """The scale of a column in several units of one quantity."""
    written = cells.str.replace(r"^[^A-Za-zμ]*", "", regex=True)
    units = set(written.str.lower())
    # 5M and 3MM are no lengths, and a column of durations may go on to "1h 30min".
    if len(units) < 2 or written.isin(["M", "MM"]).any() or units <= {"s", "min", "h"}:
        return None
    return next((name for name in SCALES if units <= set(SCALES[name])), None)


def has_signs(cells: pd.Series) -> bool:
    """Whether some cells are such as <5, ~8, 20+ or 7.50-."""
    return bool(cells.str.contains(r"^[<>≤≥~≈]=? ?[-$€£¥.,]*\d|\d\+$|[.,]\d+-$").any())


def settle_durations(name: str, cells: pd.Series) -> str | None:
    """The pattern of a column of durations or times of day, or None if it is not one."""
    head = cells.head(SAMPLE)
    # 3d and 5m alone may be codes.
    if not head.str.contains(r"\d:\d\d|\d ?[a-z]{3}|\d ?[dhm] ?\d|^P\w*T").any():
        return None
    if parse_durations(head, "h:m[:s]").notna().mean() < 0.9:
        return None
    pattern = _duration_pattern(cells)
    strays = cells[parse_durations(cells, pattern).isna()]
    if len(strays) and len(cells) > 20:
        raise DataError(
            f"Column {name!r} holds times, but also {strays.iloc[0]!r}. Correct it, name it with "
            "--missing, or use --categorical or --drop."
        )
    return None if len(strays) else pattern


def _duration_pattern(cells: pd.Series) -> str:
    """Beside 1:02:03, 59:30 is minutes and seconds; beside 14:02:03, 14:30 is a time of day."""
    short = cells[cells.str.fullmatch(r"[-+]?\d+:\d\d([.,]\d+)?")]
    long = cells[cells.str.contains(r"\d:\d\d:\d\d")]
    if short.empty:
        return "h:m:s"
    if short.str.contains("[.,]").any():
        return "[h:]m:s"
    leads, hours = (each.str.extract(r"(\d+):")[0].astype(float) for each in (short, long))
    if long.empty or (long.str.endswith(":00").all() and leads.max() <= max(24, hours.max())):
        return "h:m"
    runs_past_an_hour = hours.min() <= 1 and leads.max() > hours.max() + 1
    return "[h:]m:s" if leads.max() > 24 or runs_past_an_hour else "h:m[:s]"


def last_year(dates: pd.Series) -> int:
    """The end of the hundred years that have these dates in their middle."""
    years = dates.dt.year[dates.dt.year.between(1700, 2300)]  # 9999 stands for "never"
    return int(years.quantile([0.01, 0.99]).mean() if len(years) else dates.dt.year.max()) + 50


def in_century(pattern: str, last: int) -> str:
    """A pattern whose years, if they have two digits, are the hundred that end with `last`."""
    pattern = pattern.partition(" until ")[0]
    return f"{pattern} until {last}" if "%y" in pattern else pattern


def _with_century(pattern: str, cells: pd.Series) -> str:
    """Births from '45 to '99 are one run of years, which strptime would cut in two at '69."""
    if "%y" not in pattern:
        return pattern
    years = np.unique(dates_of(cells, pattern).dt.year)
    gaps = np.diff(years, append=years[0] + 100)
    return in_century(pattern, int(years[gaps.argmax()] + gaps.max() // 2))


def is_period(pattern: str) -> bool:
    return pattern.partition(" until ")[0] in PERIODS


def _period_pattern(cells: pd.Series) -> str | None:
    head = cells.head(SAMPLE)
    if not head.str.fullmatch(PERIOD_SHAPE).all():
        return None
    fitting = (each for each in PERIODS if dates_of(head, each).notna().all())
    return next((each for each in fitting if dates_of(cells, each).notna().all()), None)


def _date_patterns(order: str | None) -> list[str]:
    orders = {"dmy": ["%d %m"], "mdy": ["%m %d"], None: ["%d %m", "%m %d"]}[order]
    days = [
        f"{day_month} {year}".replace(" ", separator)
        for separator in "/.-"
        for year in ("%Y", "%y")
        for day_month in orders
    ]
    days += ["%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", *NAMED_MONTHS]
    return [*(day + clock for clock in CLOCKS for day in days), *STAMPS]


def _guessed_patterns(cells: pd.Series, order: str | None) -> list[str]:
    """From several cells, as May does not show whether months are cut short."""
    some = without_zone_name(cells.iloc[:: 1 + len(cells) // GUESSED_FROM])
    with warnings.catch_warnings(action="ignore"):
        found = [guess_datetime_format(cell) or "" for cell in some]
    found = [each for each in found if "%Y" in each and "%d" in each]
    found += [each[3:5] + each[2] + each[:2] + each[5:] for each in found if order_of(each)]
    return [each for each in found if order is None or order_of(each) in (order, None)]


def order_of(pattern: str) -> str | None:
    """The --date-order of a pattern that needs one."""
    return {"%d%m": "dmy", "%m%d": "mdy"}.get(pattern[:2] + pattern[3:5])


def is_padded(dates: pd.Series) -> bool | None:
    """Whether days and months have leading zeros; None if the cells do not show it, or differ."""
    has_zeros, has_none = (padded_as(dates, each).any() for each in (True, False))
    return None if has_zeros == has_none else bool(has_zeros)


def settle_dates(
    name: str, cells: pd.Series, order: str | None, known: str | None = None
) -> str | None:
    """The pattern of a column of dates, or None if it is not one. `known` settles a tie."""
    if cells.empty:
        return None
    pattern = _day_pattern(name, cells, order, known) or _period_pattern(cells)
    return pattern and _with_century(pattern, cells)


def _day_pattern(name: str, cells: pd.Series, order: str | None, known: str | None) -> str | None:
    head = cells.head(SAMPLE)
    if head.str.fullmatch(DATE_SHAPE).mean() < 0.9:
        return None
    if dates_of(cells, "ISO8601").notna().all():
        return "ISO8601"
    patterns = dict.fromkeys(["ISO8601", *_date_patterns(order), *_guessed_patterns(head, order)])
    shares = {p: dates_of(head, p).notna().mean() for p in patterns}
    readings = {p: dates_of(cells, p) for p, share in shares.items() if share >= 0.5}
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
