"""Find subjects that no column names, by the measurements that their rows share exactly.

Two measurements, such as a height and a weight, seldom repeat together by chance.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from harness.base.arrays import Ints, Ys
from harness.data.copies import cell_codes, label_disagreement, repeats, row_codes, share_labels
from harness.data.related.probe import CLEAR, Relation
from harness.data.related.ruler import Ruler, spread_evenly
from harness.data.related.subjects import FEW_ROWS_EACH, FEWEST_SUBJECTS, REPEATED_SHARE, Subjects

ROWS_READ = 20_000
COLUMNS_READ = 30
COLUMNS_JOINED = 4
FEWEST_VALUES = 20  # of a measurement
MOST_DISAGREEMENT = 0.95  # in one column, where many different subjects share a value too
ABOVE_CHANCE = 3


def unnamed_subjects(ruler: Ruler, y: Ys) -> Iterator[Subjects]:
    """At most one: the two or three columns whose repeats tie the most rows to one label."""
    table, labels = ruler.table[ruler.numeric].head(ROWS_READ), y[:ROWS_READ]
    codes = _telling_columns(table, labels)
    shared = {
        names: _shared_rows([codes[name] for name in names], labels)
        for count in (2, 3)
        for names in combinations(codes, count)
    }
    if any(shared.values()):
        names = max(shared, key=shared.__getitem__)
        keys = row_codes((cell_codes(ruler.table[name]) for name in names), y.size)
        yield Subjects(names[0], Relation(keys), True, " and ".join(map(repr, names)), CLEAR)


def _telling_columns(table: pd.DataFrame, y: Ys) -> dict[str, Ints]:
    """The measurements whose equal values go with equal labels most often."""
    codes = {name: cell_codes(table[name]) for name in spread_evenly(list(table), COLUMNS_READ)}
    doubts = {
        name: label_disagreement(each, y)
        for name, each in codes.items()
        if each.max() >= FEWEST_VALUES and _recurs(each)
    }
    telling = [
        name for name in sorted(doubts, key=doubts.__getitem__) if doubts[name] < MOST_DISAGREEMENT
    ]
    return {name: codes[name] for name in telling[:COLUMNS_JOINED]}


def _recurs(codes: Ints) -> bool:
    sizes = np.bincount(codes)
    repeated = sizes[sizes > 1]
    return bool(repeated.size >= FEWEST_SUBJECTS and repeated.sum() >= REPEATED_SHARE * codes.size)


def _shared_rows(columns: list[Ints], y: Ys) -> int:
    """How many rows repeat all these values and their label; none if chance could explain it."""
    random = np.random.default_rng(0)
    together = row_codes(columns, y.size)
    by_chance = row_codes([random.permutation(each) for each in columns], y.size)
    is_planned = _recurs(together) and _pairs(together) > ABOVE_CHANCE * _pairs(by_chance)
    return repeats(together) if is_planned and share_labels(together, y) else 0


def _pairs(codes: Ints) -> int:
    """How many pairs of rows are equal, leaving out values so common that they are no subject."""
    sizes = np.bincount(codes)
    return int((sizes * (sizes - 1))[sizes <= 5 * FEW_ROWS_EACH].sum())
