"""Piece time together from a year, a month, a day or a time of day in columns of their own."""

import re
from calendar import month_abbr
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.data.related.subjects import words_of

CELLS_READ = 2000
COLUMNS_AT_EACH_END = 30
MONTHS = {name.lower(): number for number, name in enumerate(month_abbr) if name}
YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, END = range(7)


@dataclass(frozen=True)
class Unit:
    """Known by a word of its name or, in any language, by running from `low` to `high`."""

    words: str
    start: int
    stop: int
    low: int
    high: int
    seconds: float


UNITS = (
    Unit("day of year|dayofyear|doy|yday", MONTH, HOUR, 1, 366, 86_400),
    Unit("year|yr|年份?", YEAR, MONTH, 0, 2100, 372 * 86_400),
    Unit("day of month|day|dom|日", DAY, HOUR, 1, 31, 86_400),
    Unit("month|mnth|mon|月份?", MONTH, DAY, 1, 12, 31 * 86_400),
    Unit("hour|hr|小?时", HOUR, MINUTE, 0, 23, 3600),
    Unit("minute|min|分钟?", MINUTE, SECOND, 0, 59, 60),
    Unit("second|sec|秒", SECOND, END, 0, 59, 1),
)


@dataclass(frozen=True)
class Piece:
    """A column that tells the units from `start` to before `stop`."""

    name: str
    start: int
    stop: int
    seconds: pd.Series

    @property
    def is_dated(self) -> bool:
        return self.start <= MONTH


def pieces_of_time(
    table: pd.DataFrame, dates: dict[str, pd.Series], times_of_day: dict[str, pd.Series]
) -> list[Piece]:
    """The longest chain with no unit missing: a month and an hour are two cycles, not a time."""
    pieces = [
        Piece(name, YEAR, HOUR, (days - days.min()).dt.total_seconds())
        for name, days in dates.items()
    ]
    pieces += [Piece(name, HOUR, END, seconds) for name, seconds in times_of_day.items()]
    ends = [*table.columns[:COLUMNS_AT_EACH_END], *table.columns[-COLUMNS_AT_EACH_END:]]
    for name in dict.fromkeys(ends):
        if name not in dates and name not in times_of_day:
            pieces += _readings(name, table[name])
    chains = [chain for first in pieces if len(chain := _chain(first, pieces)) > 1]
    return max(chains, key=lambda chain: chain[-1].stop - chain[0].start, default=[])


def joined(pieces: list[Piece]) -> pd.Series:
    return pd.concat([piece.seconds for piece in pieces], axis=1).sum(axis=1)


def _chain(first: Piece, pieces: list[Piece]) -> list[Piece]:
    others = [piece for piece in pieces if piece.name != first.name]
    following = [piece for piece in others if piece.start == first.stop]
    return [first, *_chain(following[0], others)] if following else [first]


def _readings(name: str, column: pd.Series) -> list[Piece]:
    words = words_of(name)
    named = [u for u in UNITS if re.fullmatch(f"(.* )?({u.words})( num| number)?", words)][:1]
    if named and not pd.api.types.is_numeric_dtype(column):
        cells = column.astype(str)
        column = pd.to_numeric(cells, errors="coerce").fillna(cells.str[:3].str.lower().map(MONTHS))
    if not pd.api.types.is_numeric_dtype(column):
        return []
    sample = column.array[:: 1 + len(column) // CELLS_READ].to_numpy(float, na_value=np.nan)
    sample = sample[np.isfinite(sample)]
    if not sample.size or (sample > np.floor(sample)).any():
        return []
    low, high = sample.min(), sample.max()
    units = [unit for unit in named if high <= unit.high + 1] or [
        unit
        for unit in UNITS
        if (low, high) == (unit.low, unit.high)
        or (unit.start == YEAR and 1900 < low <= high < 2100)
    ]
    return [Piece(name, u.start, u.stop, column.astype(float) * u.seconds) for u in units]
