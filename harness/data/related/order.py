"""The orders in which neighbouring rows may be related: time, a row number, and the file's own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from harness.base.arrays import Ints, Mask
from harness.data import spelling
from harness.data.related.probe import CLEAR, GLARING, MATERIAL, Relation
from harness.data.related.ruler import Ruler
from harness.data.related.subjects import words_of
from harness.data.roles import Role, distinct_cells
from harness.data.schema import Schema
from harness.errors import DataError
from harness.portable.cells import present
from harness.portable.columns import as_numbers, parse_dates

STAMP_NAME = re.compile(
    r"(.* )?(timestamp|time stamp|datetime|date|epoch|ts)( .*)?|.*(时间戳|日期)"
)
TICK_NAME = re.compile(
    r"(time|t|day|week|period|step|tick|frame|时间)( (s|ms|sec|seconds|index|no|number|step))?"
)
UNIX_YEARS = (6e8, 2.2e9)  # 1989 to 2039
UNIX_UNITS = (1, 1e3, 1e6, 1e9)
FEWEST_DATES = 10
FEWEST_TICKS = 50
# Shares of the rows on each side. A number that only may be a time is asked about narrowly, as
# holding out a wide range of any quantity lowers a score.
NARROW = 0.01
WIDE = 0.1
SHORTEST_REACH = 5  # rows of a file
LONGEST_REACH = 500
DATES_READ = 500
ROWS_READ = 20_000
STRETCHES_A_FOLD = (2, 4, 8, 16, 32)
COMMON = 0.02  # of rows
CUTS_TRIED = 200


@dataclass(frozen=True)
class Clock:
    """A column that may hold time, and what to ask: each relation with the flattery that counts."""

    name: str
    questions: list[tuple[Relation, float]]


def possible_clocks(table: pd.DataFrame, schema: Schema, date_order: str | None) -> Iterator[Clock]:
    """Dates come first, features or not."""
    for role in sorted(schema.roles, key=lambda role: role.kind != "date"):
        moments = _moments(table, role, date_order)
        if moments is None or moments.isna().mean() > 0.5:
            continue
        places = moments.rank(na_option="bottom").to_numpy(dtype=int)
        narrow, wide = (max(1, int(share * places.size)) for share in (NARROW, WIDE))
        if not pd.api.types.is_datetime64_any_dtype(moments):
            if moments.nunique() >= FEWEST_TICKS:
                yield Clock(role.name, [_about_numbers(role, moments, Relation(places, narrow))])
        elif moments.nunique() >= FEWEST_DATES:
            # A season's own effect is fair, but not a day's, which its parts also give away.
            parts = schema.prepared_from(role.name)
            questions = [
                (Relation(places, wide, ignoring=parts), CLEAR),
                (Relation(places, narrow), MATERIAL),
            ]
            yield Clock(role.name, questions)


def _about_numbers(role: Role, moments: pd.Series, relation: Relation) -> tuple[Relation, float]:
    is_stamp = bool(STAMP_NAME.fullmatch(words_of(role.name))) or _is_unix_time(moments)
    if role.is_feature and (is_stamp or moments.is_monotonic_increasing):
        relation = replace(relation, is_feature=True)
    else:  # out of order, a day or a step may be one of a cycle, and then its own effect is fair
        relation = replace(relation, ignoring=[role.name])
    return relation, MATERIAL if is_stamp else GLARING


def _is_unix_time(column: pd.Series) -> bool:
    """Whatever its name: seconds since 1970, or their thousandths, all within a few decades."""
    if not pd.api.types.is_numeric_dtype(column):
        return False
    values = column.to_numpy(dtype=float, na_value=np.nan)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return any(UNIX_YEARS[0] < low / unit <= high / unit < UNIX_YEARS[1] for unit in UNIX_UNITS)


def _moments(table: pd.DataFrame, role: Role, date_order: str | None) -> pd.Series | None:
    if role.kind == "date":
        return parse_dates(table[role.name], role.spelling)
    words = words_of(role.name)
    is_named = STAMP_NAME.fullmatch(words) or TICK_NAME.fullmatch(words)
    if role.kind == "numeric" and (is_named or _is_unix_time(table[role.name])):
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
    return column if is_named or is_row_number or _is_unix_time(column) else None


def _dates_left_out(column: pd.Series, date_order: str | None) -> pd.Series | None:
    if pd.api.types.is_datetime64_any_dtype(column):
        return column
    cells = present(distinct_cells(column.iloc[:: 1 + len(column) // DATES_READ]))
    try:
        pattern = spelling.settle_dates(str(column.name), cells, date_order)
    except DataError:  # a column that is not used need not be readable
        return None
    return parse_dates(column, pattern) if pattern else None


def periods(times: Ints, count: int) -> Ints:
    """Cut time into about equal periods; equal moments share one."""
    return np.searchsorted(np.sort(times), times) * count // times.size


def file_relation(ruler: Ruler, strata: Ints) -> Relation | None:
    """Nearness in the file, unless it comes from sorting by a feature."""
    table = ruler.table[ruler.names].head(ROWS_READ)
    sortings = int(strata.max()) + 1 if np.count_nonzero(np.diff(strata)) == strata.max() else 1
    changes = np.zeros(len(table) - 1, dtype=bool)
    measurements = []
    for name in table:
        steps = _steps_if_sorted(table[name], sortings)
        if steps is not None and steps.mean() > 0.75:
            measurements.append(name)
        elif steps is not None:
            changes |= steps
    # Most rows of a sorted category must stay to be learned from, as they do in ordinary folds.
    run = strata.size if not changes.any() else len(table) / (changes.sum() + 1)
    reach = np.clip(
        int(NARROW * strata.size), min(SHORTEST_REACH, strata.size // 30), LONGEST_REACH
    )
    reach = min(int(reach), int(run / 10))
    return Relation(np.arange(strata.size), reach, ignoring=measurements) if reach else None


def _steps_if_sorted(column: pd.Series, sortings: int) -> Mask | None:
    """Where a column changes, if the file is sorted by it, as a whole or within each stratum."""
    is_number = column.dtype == float
    values = column.to_numpy() if is_number else pd.factorize(column)[0]
    steps = np.diff(values)
    return steps != 0 if min(np.sum(steps < 0), np.sum(steps > 0)) <= sortings else None


def stretches(ruler: Ruler, strata: Ints, folds: int) -> Ints:
    """Cut the file into runs of about equal length, each where neighbours differ most."""
    count = _fewest_stretches(strata, folds)
    length = strata.size / count
    if length < 2:
        return np.arange(strata.size)
    slack = min(int(length / 2), CUTS_TRIED // 2)
    cuts = []
    for middle in (np.arange(1, count) * length).astype(int):
        rows = np.arange(middle - slack, middle + slack)
        jumps = ruler.points(rows).distances(np.arange(rows.size)).diagonal(1)
        cuts.append(rows[1 + jumps.argmax()])
    return np.searchsorted(cuts, np.arange(strata.size), side="right")


def _fewest_stretches(strata: Ints, folds: int) -> int:
    """Every cut parts some neighbours, but each common stratum must reach several folds."""
    for each in STRETCHES_A_FOLD:
        count = each * folds
        shares = pd.crosstab(
            np.arange(strata.size) * count // strata.size, strata, normalize="columns"
        )
        is_common = np.bincount(strata)[shares.columns] >= COMMON * strata.size
        if (shares.max()[is_common] <= 1.25 / folds).all():
            break
    return count
