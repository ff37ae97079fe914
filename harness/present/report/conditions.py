"""Word a tree's split in the table's own terms.

A tree sees encoded and scaled features. Rather than undo each encoder, this looks at which cells
of the original column go which way, so it holds for any step that works on one column at a time.
"""

import re

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Mask
from harness.data.dataset import Dataset
from harness.present.report.wording import listed, quote, short

MOST_LEVELS = 5
type Conditions = tuple[str, str]  # for the rows that go left, and for the others


def conditions(
    dataset: Dataset, feature: str, values: Floats, cut: float, reached: Mask, goes_left: Mask
) -> Conditions:
    """`feature` is the name that the pipeline gives to `values`, such as categorical__sex_male."""
    block, _, name = feature.partition("__")
    blocks, name = dataset.schema.blocks, name or feature
    if text := re.fullmatch(r"text_(\d+)", block):
        column = blocks["text"][int(text[1]) - 1]
        return _of_text(dataset.prepared[column], name, values, cut, reached, goes_left)
    sources = [column for column in blocks.get(block, []) if column in name]
    for column in sorted(sources, key=len, reverse=True):
        cells = dataset.prepared[column]
        if pd.Series(goes_left).groupby(cells.to_numpy(), dropna=False).nunique().max() > 1:
            continue  # equal cells part, so the feature was not made from this column alone
        is_measured = block == "numeric" and column not in dataset.schema.orders
        if is_measured and cells.nunique() > 2:
            found = _of_numbers(cells[reached], cut, goes_left[reached])
        else:
            found = _of_levels(_as_written(dataset, column)[reached], goes_left[reached])
        if found:
            return found
    return _compared(short(name, 40), f"{cut:.4g}")


def _compared(name: str, cut: str) -> Conditions:
    return f"{name} ≤ {cut}", f"{name} > {cut}"


def _of_text(
    texts: pd.Series, term: str, values: Floats, cut: float, reached: Mask, goes_left: Mask
) -> Conditions:
    name = short(texts.name, 40)
    if (values < 0).any():  # no term has a negative weight: this is a mix of many
        return _compared(f"{term} of {name}", f"{cut:.3g}")
    if np.array_equal(goes_left[reached], values[reached] == 0):
        return f"{name} lacks {quote(term)}", f"{name} has {quote(term)}"
    return _compared(f"the weight of {quote(term)} in {name}", f"{cut:.3g}")


def _as_written(dataset: Dataset, column: str) -> pd.Series:
    """Each prepared cell in the table's first spelling of it."""
    cells = dataset.prepared[column]
    written = dataset.table[column].to_numpy(object) if column in dataset.table else cells
    words = pd.Series(written, cells.index, name=column).map(_word)
    is_missing = cells.isna() | (cells == "")
    return words.groupby(cells, dropna=False).transform("first").mask(is_missing, "missing")


def _word(cell: object) -> str:
    return f"{cell:g}" if isinstance(cell, float) else short(str(cell).strip(), 30)


def _of_levels(cells: pd.Series, goes_left: Mask) -> Conditions:
    name = short(cells.name, 40)
    left, right = (list(cells[side].value_counts().index) for side in (goes_left, ~goes_left))

    def worded(own: list[str], other: list[str]) -> str:
        if len(own) > max(2, len(other)):
            return f"{name} is not {listed(other, MOST_LEVELS, 'or')}"
        return f"{name} is {listed(own, MOST_LEVELS, 'or')}"

    return worded(left, right), worded(right, left)


def _of_numbers(cells: pd.Series, cut: float, goes_left: Mask) -> Conditions | None:
    name, left, right = short(cells.name, 40), cells[goes_left], cells[~goes_left]
    known, missing = f"{name} is known", f"{name} is missing"
    if left.isna().all():
        return missing, known
    if right.isna().all():
        return known, missing
    if left.max() >= right.min():  # a band, such as one bin
        return None
    low, high = _compared(name, _between(left.max(), right.min(), cut))
    return (
        f"{low} or missing" if left.hasnans else low,
        f"{high} or missing" if right.hasnans else high,
    )


def _between(low: float, high: float, cut: float) -> str:
    """The cut in as few digits as still part the same rows; a scaled one becomes the midpoint."""
    cut = cut if low <= cut < high else (low + high) / 2
    shortest = (float(f"{cut:.{digits}g}") for digits in range(3, 18))
    return f"{next((each for each in shortest if low <= each < high), low):,.15g}"
