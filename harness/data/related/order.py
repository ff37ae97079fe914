"""Rows that are neighbours in the file, and the periods that keep them together."""

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints, Mask, Ys
from harness.data.related.clocks import NARROW
from harness.data.related.probe import Relation
from harness.data.related.ruler import Ruler

WIDE_IN_A_FILE = 0.05
SHORTEST_REACH = 5  # rows of a file
LONGEST_REACH = 500
ROWS_READ = 20_000


def periods(times: Ints, count: int) -> Ints:
    """Cut time into about equal periods; equal moments share one."""
    return np.searchsorted(np.sort(times), times) * count // times.size


def file_relation(ruler: Ruler, strata: Ints, labels: Ys) -> tuple[Relation, list[int]]:
    """Nearness in the file and the reaches to ask about, unless it comes from sorting."""
    rows = np.arange(strata.size)
    changes, measurements = _sorting(ruler.table[ruler.names].head(ROWS_READ), strata)
    # Most rows of a sorted category must stay to be learned from, as they do in ordinary folds.
    run = strata.size if not changes.any() else changes.size / (changes.sum() + 1)
    shortest = min(SHORTEST_REACH, strata.size // 30)
    narrow = int(min(max(NARROW * strata.size, shortest), LONGEST_REACH, run / 10))
    if _is_sorted_by(strata):
        run = min(run, int(np.bincount(strata).min()))
    # A subject's rows may lie further apart, if each class is recorded in turn.
    wide = int(min(WIDE_IN_A_FILE * strata.size, LONGEST_REACH, run / 4))
    reaches = [narrow, wide] if wide > 2 * narrow and not measurements else [narrow]
    sections = np.cumsum(np.r_[0, changes])[rows.clip(max=changes.size)]
    is_by_quantity = labels.dtype == float and not _turns(np.diff(labels[:ROWS_READ])[~changes])
    relation = Relation(rows, ignoring=measurements, sections=sections)
    return relation, reaches if narrow and not is_by_quantity else []


def _sorting(table: pd.DataFrame, strata: Ints) -> tuple[Mask, list[str]]:
    """Where the categories that the file is sorted by change, and the measurements that it is."""
    steps = {name: np.diff(_in_order(table[name])) for name in table}
    sortings = int(strata.max()) + 1 if _is_sorted_by(strata) else 1
    keys = [name for name in steps if _turns(steps[name]) <= sortings]
    changes = np.zeros(len(table) - 1, dtype=bool)
    measurements: list[str] = []
    while keys:
        for name in keys:
            is_step = steps.pop(name) != 0
            if is_step.mean() > 0.75:
                measurements.append(name)
            else:
                changes |= is_step
        # A further key starts again in each section, and never turns within one.
        inner = {name: each[~changes] for name, each in steps.items()}
        keys = [
            name
            for name, each in inner.items()
            if np.count_nonzero(each) > changes.sum() / 2 and not _turns(each)
        ]
    return changes, measurements


def _is_sorted_by(strata: Ints) -> bool:
    return bool(np.count_nonzero(np.diff(strata)) == strata.max())


def _in_order(column: pd.Series) -> Floats | Ints:
    """Levels in the alphabet's order or that of their first rows, whichever turns less."""
    if column.dtype == float:
        return np.asarray(column)
    codes, levels = pd.factorize(column)
    by_alphabet = np.argsort(levels.argsort())[codes]
    return np.asarray(min(codes, by_alphabet, key=lambda each: _turns(np.diff(each))))


def _turns(steps: Floats | Ints) -> int:
    return int(min(np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)))
