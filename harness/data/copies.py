"""Tell copied rows from rows that are merely alike by chance."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

# One row this common, and far ahead of the next, is a default or a blank and not a copy. Keeping
# it in one fold would unbalance them all.
COMMON_SHARE = 0.1
COMMON_LEAD = 5


def cell_codes(column: pd.Series) -> Any:
    """Number a column's values; missing is one more value."""
    try:
        return pd.factorize(column, use_na_sentinel=False)[0]
    except TypeError:  # lists and other cells without a hash
        return pd.factorize(column.map(str))[0]


def row_codes(columns: Iterable[Any], rows: int) -> Any:
    """Number the distinct rows, given each column's codes."""
    combined = np.zeros(rows, dtype=np.int64)
    for codes in columns:
        combined, distinct = pd.factorize(combined * (int(codes.max(initial=0)) + 1) + codes)
        if distinct.size == rows:
            break
    return combined


def _without_common(codes: Any) -> Any:
    """Give each occurrence of a very common row a number of its own."""
    counts = np.bincount(codes, minlength=2)
    common = counts[codes] > max(COMMON_LEAD * np.sort(counts)[-2], COMMON_SHARE * codes.size)
    return pd.factorize(np.where(common, -1 - np.arange(codes.size), codes))[0]


def repeats(codes: Any) -> int:
    """How many rows repeat an earlier one."""
    return int(codes.size - codes.max() - 1)


def find_copies(features: pd.DataFrame, is_certain: bool) -> tuple[Any | None, int]:
    """A number for each set of copies (None if there are none), and the count of repeated rows.

    Labels play no part. Unless `is_certain`, repeats are copies only if there are far more of them
    than when each column is shuffled.
    """
    equal = row_codes((cell_codes(features[name]) for name in features), len(features))
    if not repeats(equal):
        return None, 0
    if is_certain:
        return equal, repeats(equal)
    copies = _without_common(equal)
    ordinary = features[np.bincount(copies)[copies] == np.bincount(equal)[equal]]
    if ordinary.empty:
        return None, repeats(equal)
    shuffle = np.random.default_rng(0).permutation
    shuffled = (shuffle(cell_codes(ordinary[name])) for name in ordinary)
    # One free text says nothing about chance, and two equal messages are copies.
    is_lone_text = features.shape[1] == 1 and ordinary.iloc[:, 0].nunique() > len(ordinary) / 10
    is_lone_text &= not pd.api.types.is_numeric_dtype(ordinary.iloc[:, 0])
    chance = 0 if is_lone_text else repeats(row_codes(shuffled, len(ordinary)))
    return (copies if repeats(copies) > 1.5 * chance + 3 else None), repeats(equal)
