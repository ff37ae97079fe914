"""Numbers that are written with a unit, as a bound, or as a length of time."""

import re

import pandas as pd

from harness.portable.cells import NOT_A_NUMBER, by_cell, parse_numbers
from harness.portable.checks import reads_as_number, refuse_strays

PAST_A_BOUND = 0.01  # of its size, so that "<5" sorts just below 5
ABRIDGED = "K/M/B"  # as a unit: thousands, millions and billions
MAGNITUDE = "(?:[kKmMB]|bn)?"
# As a unit, a name here stands for any of its units, which are converted to the one of size 1.
SCALES: dict[str, dict[str, float]] = {
    "mg/g/kg": {"mg": 1e-3, "g": 1, "kg": 1e3, "oz": 28.35, "lb": 453.59, "lbs": 453.59},
    "mm/m/km": {"mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3},
    "ml/l": {"ml": 1e-3, "cl": 1e-2, "dl": 0.1, "l": 1},
    "ms/s": {"ns": 1e-9, "μs": 1e-6, "us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600},
    "kB/MB/GB": {"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12}
    | {"kib": 2**10, "mib": 2**20, "gib": 2**30, "tib": 2**40},
}


def bare(text: pd.Series, unit: str) -> pd.Series:
    """The 5 of "<5 kg", "5+ years" or "USD 5". A ledger's 5.00- is -5.00."""
    text = text.str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)
    # 5 m is neither 5 ms nor 5M.
    word = (
        f"(?-i:{unit[0]}){re.escape(unit[1:])}" if re.fullmatch("[mM].?", unit) else re.escape(unit)
    )
    word = rf"(?:{word}{'s?' * (len(unit) > 1)}\.?)?" if unit else ""
    before, after = ("", MAGNITUDE) if unit == ABRIDGED else (word, word)
    if unit in SCALES:
        before, after = "", f"(?:{'|'.join(SCALES[unit])})"
    number = r"([-+(.,$€£¥\u2212]*\d(?:[\d.,%)eE'’ -]*[\d%)])?)"
    around = rf"^(?:[<>]=?|[≤≥~≈])? ?{before} ?{number}\+? ?{after}\+?$"
    return text.str.replace(re.compile(around, re.IGNORECASE), r"\1", regex=True)


def _sizes_of_units(text: pd.Series, scale: str) -> pd.Series:
    return text.str.lower().str.extract(r"([a-zμ]+)\+?$")[0].map(SCALES[scale]).astype(float)


def parse_amounts(text: pd.Series, unit: str, decimal: str) -> pd.Series:
    values = parse_numbers(bare(text, unit), decimal)
    if unit == ABRIDGED:
        letters = text.str.lower().str.extract(r"\d ?([kmb])")[0]
        values *= letters.map({"k": 1e3, "m": 1e6, "b": 1e9}).fillna(1).astype(float)
    elif unit in SCALES:
        values *= _sizes_of_units(text, unit)
    side = text.str.contains(r"^[>≥]|\d.*\+\D*$").astype(int) - text.str.match("[<≤]").astype(int)
    return values + side * PAST_A_BOUND * values.abs().replace(0, 1)


def read_amounts(
    table: pd.DataFrame,
    name: str,
    unit: str = "",
    decimal: str = ".",
    symbols: str = "",
    lenient: bool = False,
) -> pd.DataFrame:
    """Turn a column of cells such as "70.3 kg" and "<5" into numbers."""
    needs_unit = unit in SCALES
    if name not in table or (pd.api.types.is_numeric_dtype(table[name]) and not needs_unit):
        return table

    def is_read(text: pd.Series) -> pd.Series:
        reads = reads_as_number(bare(text, unit), decimal, symbols, lenient, lenient)
        if needs_unit:
            return reads & (_sizes_of_units(text, unit).notna() | ~text.str.contains(r"\d"))
        return reads

    refuse_strays(table[name], is_read, f"numbers such as 1234{decimal}5 {unit}".strip(), decimal)
    table = table.copy(deep=False)
    table[name] = by_cell(
        table[name], lambda text: parse_amounts(text, unit, decimal), decimal=decimal
    )
    return table


def _clock_seconds(text: pd.Series, pattern: str) -> pd.Series:
    """Of 1:09:58, 9:19 PM or "2 days 01:09:58". `pattern` says what 1:09 is, if anything."""
    # .NET and Slurm put the days in front, and a database's time of day may end in its zone.
    text = text.str.replace(r"^(\d+)[.-](\d\d:\d\d:\d\d)", r"\1 days \2", regex=True)
    text = text.str.replace(r"(:\d\d:[.\d]+)(?:Z|[-+]\d\d(?::?\d\d)?)$", r"\1", regex=True)
    found = text.str.extract(
        r"(?i)^(?:(?P<days>-?\d+) days?,? )?(?P<sign>[-+]?)(?P<first>\d+):(?P<second>[0-5]\d)"
        r"(?::(?P<third>[0-5]\d))?(?:[.,](?P<fraction>\d+))?(?: ?(?P<half>[ap])\.?m\.?)?$"
    )
    days, first, second, third = (
        found[part].astype(float) for part in ("days", "first", "second", "third")
    )
    half, is_short = found["half"].str.lower(), found["third"].isna()
    hours = (first % 12 + 12 * (half == "p")).where(half.notna(), first)
    seconds = 3600 * hours + 60 * second + third.fillna(0)
    if pattern == "[h:]m:s":
        seconds = seconds.mask(is_short & half.isna(), seconds / 60)
    elif pattern == "h:m:s":
        seconds = seconds.mask(is_short & half.isna())
    seconds += ("0." + found["fraction"].fillna("0")).astype(float)
    return seconds.mask(found["sign"] == "-", -seconds) + days.fillna(0) * 86400


def _worded_seconds(text: pd.Series) -> pd.Series:
    """Of "1h 30m", "2 days" or PT1H30M."""
    units = ("d(?:ays?)?", "h(?:ours?|rs?)?", "m(?:in(?:ute)?s?)?", "s(?:ec(?:ond)?s?)?")
    is_iso = text.str.match(r"P(\d+D)?(T|$)")
    text = text.mask(is_iso, text.str.lower().str.replace("[pt]", "", regex=True))
    parts = "".join(rf"(?:(\d+(?:\.\d+)?) ?{unit},? ?)?" for unit in units)
    counts = text.str.extract(f"^{parts}$").astype(float)
    return (counts * [86400, 3600, 60, 1]).sum(axis=1, min_count=1)


def parse_durations(text: pd.Series, pattern: str) -> pd.Series:
    """In seconds; a time of day counts from midnight."""
    seconds = _clock_seconds(text, pattern).fillna(_worded_seconds(text))
    # Training's 3:45 may have been minutes, which 1:02:03 or "3m 45s" would not match.
    return seconds.mask(seconds % 60 > 0) if pattern == "h:m" else seconds


def read_durations(table: pd.DataFrame, name: str, pattern: str) -> pd.DataFrame:
    """Turn a column of durations or times of day into seconds. Numbers are seconds already."""
    if name not in table or pd.api.types.is_numeric_dtype(table[name]):
        return table
    table, column = table.copy(deep=False), table[name]
    if column.dtype.kind == "m" and pattern != "h:m":
        table[name] = column.dt.total_seconds()
        return table
    table[name] = by_cell(column, lambda text: parse_durations(text, pattern))
    refuse_strays(
        column[table[name].isna()],
        lambda text: text.str.lower().isin(NOT_A_NUMBER),
        f"{pattern} times",
    )
    return table
