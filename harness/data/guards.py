"""Stop at columns that give the answer away."""

from typing import Any

import numpy as np
import pandas as pd

from harness.config.options import Settings
from harness.data.copies import cell_codes
from harness.data.roles import IDENTIFIER_NAME, SAMPLE
from harness.data.schema import Schema
from harness.errors import DataError, quoted

FEWEST_ROWS = 20
MANY_LEVELS = 10
STRENGTH_BINS = 20
STRONG = 0.9


def check_columns(
    prepared: pd.DataFrame, y: Any, schema: Schema, settings: Settings, copies: Any | None
) -> list[str]:
    """Raise for a disguised target or an undeclared group; return notes on strong columns."""
    if copies is not None:  # copies share every level and their label, which proves nothing
        first = np.unique(copies, return_index=True)[1]
        prepared, y = prepared.iloc[first], y[first]
    if y.size < FEWEST_ROWS or np.bincount(y).max() == y.size:
        return []
    strong = []
    for name in schema.names("numeric", "ordinal", "categorical"):
        if name in settings.keep:
            continue
        column = prepared[name]
        codes = cell_codes(column)
        is_measurement = column.dtype == float and codes.max() >= _many_levels(y)
        if not is_measurement:
            _refuse_target_copy(name, codes, y)
        if not is_measurement or _could_number_subjects(column, codes, y):
            _refuse_group(name, codes, y, settings)
        if _strength(_binned(column.to_numpy()) if is_measurement else codes, y) >= STRONG:
            strong.append(name)
    if not strong:
        return []
    return [
        f"{quoted(strong, 5)} alone nearly decides the label: check that it is known beforehand."
    ]


def _many_levels(y: Any) -> int:
    return max(MANY_LEVELS, 2 * (int(y.max()) + 1))


def _level_counts(codes: Any, y: Any) -> tuple[Any, Any]:
    """For each level: its rows, and those of them in its most common class."""
    classes = int(y.max()) + 1
    pairs, counts = np.unique(codes * classes + y, return_counts=True)
    largest = np.zeros(codes.max() + 1, dtype=int)
    np.maximum.at(largest, pairs // classes, counts)
    return np.bincount(codes), largest


def _strength(codes: Any, y: Any) -> float:
    """The share of the baseline's errors that a column with few levels removes by itself."""
    if codes.max() >= y.size / 4:
        return 0.0
    errors = y.size - _level_counts(codes, y)[1].sum()
    return float(1 - errors / (y.size - np.bincount(y).max()))


def _binned(values: Any) -> Any:
    sample = np.sort(values[:: 1 + values.size // SAMPLE])
    return np.searchsorted(sample[:: max(5, sample.size // STRENGTH_BINS)], values)


def _refuse_target_copy(name: str, codes: Any, y: Any) -> None:
    if codes.max() < _many_levels(y) and _strength(codes, y) >= 0.99:
        raise DataError(
            f"Column {name!r} is the target under another name or coding: its value gives the "
            f"label. Leave it out with --drop {name!r}, or use --keep {name!r} if it is fair."
        )


def _could_number_subjects(column: pd.Series, codes: Any, y: Any) -> bool:
    """Whole numbers may name subjects, unless one cut through them explains the label."""
    if codes.max() > y.size * 0.75 or (column.head(SAMPLE) % 1 > 0).any():
        return False
    is_in_runs = np.count_nonzero(np.diff(codes)) == codes.max()
    switches = np.count_nonzero(np.diff(y[np.argsort(column.to_numpy(), kind="stable")]))
    return bool(is_in_runs or IDENTIFIER_NAME.search(str(column.name)) or switches > 2 * y.max())


def _refuse_group(name: str, codes: Any, y: Any, settings: Settings) -> None:
    sizes, largest = _level_counts(codes, y)
    repeated = sizes > 1
    if settings.group or repeated.sum() < MANY_LEVELS or sizes[repeated].sum() < y.size / 2:
        return
    shares = np.bincount(y) / y.size
    mixed_by_chance = (1 - (shares ** sizes[repeated, None]).sum(axis=1)).sum()
    if mixed_by_chance >= 5 and np.sum(largest < sizes) <= 0.02 * mixed_by_chance:
        raise DataError(
            f"Column {name!r} has {sizes.size:,} values that repeat, each with one label, like "
            "subjects measured several times. Models would score well by recognising the subject. "
            f"Use --group {name!r} to keep each one's rows in one fold (or --keep or --drop it)."
        )
