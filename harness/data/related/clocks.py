"""The columns that may hold time, and what to ask about the rows that are close in each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from harness.data import spelling
from harness.data.related import calendar
from harness.data.related.probe import CLEAR, GLARING, MATERIAL, Relation
from harness.data.related.subjects import words_of
from harness.data.roles import Role, distinct_cells
from harness.data.schema import Schema
from harness.errors import DataError
from harness.portable.cells import present
from harness.portable.columns import as_numbers, parse_dates
from harness.portable.measures import read_durations

STAMP_NAME = re.compile(
    r"(.* )?(timestamp|time stamp|datetime|date|epoch|ts)( .*)?|.*(时间戳|日期)"
)
TICK_NAME = re.compile(
    r"(time|t|day|week|period|step|tick|frame|elapsed|时间)"
    r"( (s|ms|sec|seconds|index|no|number|step|time))?"
)
UNIX_YEARS = (6e8, 2.2e9)  # 1989 to 2039
UNIX_UNITS = (1, 1e3, 1e6, 1e9)
SECONDS_A_DAY = 86_400
FEWEST_DATES = 10
FEWEST_TICKS = 50
# Shares of the rows on each side. A number that only may be a time is asked about narrowly, as
# holding out a wide range of any quantity lowers a score.
NARROW = 0.01
WIDE = 0.1
DATES_READ = 500


@dataclass(frozen=True)
class Clock:
    """Columns that may hold time, and what to ask: each relation with the flattery that counts.

    It takes `stops_at` to stop the run, and `is_pieced` says that --time cannot take it as it is.
    The flattery of `cycle` is only noted, and the user may call that of `swings` fair. One that
    `may_be_measured` has only its name to show.
    """

    names: list[str]
    questions: list[tuple[Relation, float]]
    stops_at: float = 0.0
    is_pieced: bool = False
    cycle: Relation | None = None
    swings: Relation | None = None
    may_be_measured: bool = False


def possible_clocks(table: pd.DataFrame, schema: Schema, date_order: str | None) -> Iterator[Clock]:
    """Dates come first, features or not, and then time that is spread over several columns."""
    dates: dict[str, pd.Series] = {}
    times_of_day: dict[str, pd.Series] = {}
    numbers = []
    for role in sorted(schema.roles, key=lambda role: role.kind != "date"):
        seconds = _seconds(table[role.name], role)
        if seconds is not None and seconds.max() <= SECONDS_A_DAY:
            times_of_day[role.name] = seconds
        moments = _moments(table, role, date_order) if seconds is None else seconds
        if moments is None or moments.isna().mean() > 0.5:
            continue
        if pd.api.types.is_datetime64_any_dtype(moments):
            dates[role.name] = moments
            if moments.nunique() >= FEWEST_DATES:
                parts = schema.prepared_from(role.name)
                yield _dated([role.name], moments, parts, role.is_feature)
        elif moments.nunique() >= FEWEST_TICKS:
            numbers.append((role, moments))
    pieces = calendar.pieces_of_time(table, dates, times_of_day)
    if pieces and (clock := _pieced(pieces, schema)):
        yield clock
    for role, moments in numbers:
        yield _about_numbers(role, moments)


def within(moments: pd.Series, share: float) -> Relation:
    places = moments.rank(na_option="bottom").to_numpy(dtype=int)
    return Relation(places, max(1, int(share * places.size)))


def _about_dates(
    moments: pd.Series, parts: list[str], is_feature: bool
) -> list[tuple[Relation, float]]:
    """A season's own effect is fair, but not a day's, which its parts also give away."""
    narrow = within(moments, NARROW)
    wide = Relation(narrow.keys, max(1, int(WIDE * len(moments))), ignoring=parts)
    return [(wide, CLEAR), (replace(narrow, is_feature=is_feature), MATERIAL)]


def _dated(names: list[str], moments: pd.Series, parts: list[str], is_feature: bool) -> Clock:
    """A model that reads full dates can also trace a slow swing, which later rows will not follow.

    A season that the table holds several times is no swing: it is learned from the other years.
    """
    swings = replace(within(moments, WIDE), is_feature=True) if is_feature else None
    return Clock(names, _about_dates(moments, parts, is_feature), swings=swings)


def _pieced(pieces: list[calendar.Piece], schema: Schema) -> Clock | None:
    names, moments = [piece.name for piece in pieces], calendar.joined(pieces)
    parts = [part for name in names for part in schema.prepared_from(name)]
    is_feature = all(each.name in schema.inputs or each.seconds.std() == 0 for each in pieces)
    if pieces[0].is_dated and moments.nunique() >= FEWEST_DATES:
        if pieces[0].start == calendar.YEAR or not is_feature:
            return replace(_dated(names, moments, parts, is_feature), is_pieced=True)
        wide, (narrow, least) = _about_dates(moments, parts, is_feature)
        # Without a year a day comes round again, as a holiday does, so its own effect may be fair.
        by_others = replace(narrow, is_feature=False, ignoring=parts)
        return Clock(names, [wide, (by_others, least)], is_pieced=True, cycle=narrow)
    if moments.nunique() < FEWEST_TICKS:
        return None
    relation = replace(within(moments, NARROW), ignoring=parts)
    if is_feature and _ticks_evenly(moments):
        relation = replace(relation, is_feature=True)
    return Clock(names, [(relation, MATERIAL)], is_pieced=True)


def _ticks_evenly(moments: pd.Series) -> bool:
    """As one recording does. Over many days, an hour's own effect is fair."""
    steps = np.diff(np.sort(moments.to_numpy(dtype=float, na_value=np.nan)))
    usual = np.median(steps)
    return bool(usual > 0 and np.mean(np.abs(steps - usual) < 0.1 * usual) > 0.8)


def _about_numbers(role: Role, moments: pd.Series) -> Clock:
    """Out of order, a day or a step may be one of a cycle, and then its own effect is fair."""
    if STAMP_NAME.fullmatch(words_of(role.name)) or _is_unix_time(moments):
        return _dated([role.name], moments, [role.name], role.is_feature)
    wide, (narrow, _) = _about_dates(moments, [role.name], role.is_feature)
    if role.is_feature and _ticks_evenly(moments):
        return Clock([role.name], [wide, (narrow, CLEAR)], stops_at=GLARING)
    if role.is_feature and moments.is_monotonic_increasing:
        return Clock([role.name], [(narrow, CLEAR)], stops_at=GLARING)
    narrow = replace(narrow, is_feature=False, ignoring=[role.name])
    return Clock([role.name], [(narrow, CLEAR)], stops_at=GLARING, may_be_measured=role.is_feature)


def _is_unix_time(column: pd.Series) -> bool:
    """Whatever its name: seconds since 1970, or their thousandths, all within a few decades."""
    if not pd.api.types.is_numeric_dtype(column):
        return False
    values = column.to_numpy(dtype=float, na_value=np.nan)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return any(UNIX_YEARS[0] < low / unit <= high / unit < UNIX_YEARS[1] for unit in UNIX_UNITS)


def _is_shuffled_counter(column: pd.Series) -> bool:
    """Whatever its name: a value for each row, at even steps, which no measurement has."""
    if column.dtype.kind not in "iuf" or len(column) < 2:
        return False
    first = column.to_numpy(dtype=float, na_value=np.nan)[:DATES_READ]
    is_distinct = np.unique(first).size == first.size
    return is_distinct and not column.is_monotonic_increasing and _ticks_evenly(column)


def _seconds(column: pd.Series, role: Role) -> pd.Series | None:
    """A time of day or the time that has passed, whether or not it is a feature."""
    if role.form == "duration" or column.dtype.kind == "m":
        return read_durations(column.to_frame(), role.name, role.spelling)[role.name]
    if role.is_feature or pd.api.types.is_numeric_dtype(column) or column.dtype.kind == "M":
        return None
    try:
        pattern = spelling.settle_durations(role.name, _some_cells(column))
        return read_durations(column.to_frame(), role.name, pattern)[role.name] if pattern else None
    except DataError, ValueError:  # a column that is not used need not be readable
        return None


def _some_cells(column: pd.Series) -> pd.Series:
    return present(distinct_cells(column.iloc[:: 1 + len(column) // DATES_READ]))


def _moments(table: pd.DataFrame, role: Role, date_order: str | None) -> pd.Series | None:
    if role.kind == "date":
        return parse_dates(table[role.name], role.spelling)
    if (days := _packed_dates(table[role.name])) is not None:
        return days
    words = words_of(role.name)
    is_named = STAMP_NAME.fullmatch(words) or TICK_NAME.fullmatch(words)
    is_clock = _is_unix_time(table[role.name]) or _is_shuffled_counter(table[role.name])
    if role.kind == "numeric" and (is_named or is_clock):
        return as_numbers(table[[role.name]], role.spelling).iloc[:, 0]
    if role.is_feature:
        return None
    column = table[role.name]
    if not pd.api.types.is_numeric_dtype(column):
        return _dates_left_out(column, date_order)
    # A row number remembers the order of a file that has since been shuffled.
    is_number = role.kind == "identifier" or (
        pd.api.types.is_integer_dtype(column) and column.is_unique
    )
    is_row_number = is_number and not column.is_monotonic_increasing
    return column if is_named or is_row_number or is_clock else None


def _packed_dates(column: pd.Series) -> pd.Series | None:
    """Whole numbers such as 20240131, whatever their name."""
    if column.dtype.kind not in "iuf" or not 19_000_101 <= column.min() <= column.max() < 21e6:
        return None
    days = pd.to_datetime(
        column.round().astype("Int64").astype("str"), format="%Y%m%d", errors="coerce"
    )
    return days if days.count() == column.count() else None


def _dates_left_out(column: pd.Series, date_order: str | None) -> pd.Series | None:
    if pd.api.types.is_datetime64_any_dtype(column):
        return column
    try:
        pattern = spelling.settle_dates(str(column.name), _some_cells(column), date_order)
    except DataError:  # a column that is not used need not be readable
        return None
    return parse_dates(column, pattern) if pattern else None
