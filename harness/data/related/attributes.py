"""Find subjects that no column names, by the measurements that their rows share exactly.

Two measurements, such as a height and a weight, seldom repeat together by chance.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from harness.base.arrays import Ints, Ys
from harness.data.copies import cell_codes, label_disagreement, repeats, row_codes, share_labels
from harness.data.related.probe import Relation
from harness.data.related.ruler import Ruler, spread_evenly
from harness.data.related.subjects import FEWEST_SUBJECTS, REPEATED_SHARE, Subjects, is_measured

ROWS_READ = 20_000
COLUMNS_READ = 30
COLUMNS_PAIRED = 5
MOST_DISAGREEMENT = 0.7  # in one column, where different subjects share a value too
ABOVE_CHANCE = 3


def unnamed_subjects(ruler: Ruler, y: Ys) -> Iterator[Subjects]:
    """At most one: the pair of columns whose repeats tie the most rows to one label."""
    table, labels = ruler.table[ruler.numeric].head(ROWS_READ), y[:ROWS_READ]
    codes = _telling_columns(table, labels)
    pairs = {
        pair: _shared_rows(codes[pair[0]], codes[pair[1]], labels)
        for pair in combinations(codes, 2)
    }
    if any(pairs.values()):
        pair = max(pairs, key=pairs.__getitem__)
        keys = row_codes((cell_codes(ruler.table[name]) for name in pair), y.size)
        yield Subjects(pair[0], Relation(keys), have_one_label=True)


def _telling_columns(table: pd.DataFrame, y: Ys) -> dict[str, Ints]:
    """The measurements whose equal values go with equal labels most often."""
    names = [name for name in spread_evenly(list(table), COLUMNS_READ) if is_measured(table[name])]
    codes = {name: cell_codes(table[name]) for name in names}
    doubts = {name: label_disagreement(each, y) for name, each in codes.items() if _recurs(each)}
    telling = [
        name for name in sorted(doubts, key=doubts.__getitem__) if doubts[name] < MOST_DISAGREEMENT
    ]
    return {name: codes[name] for name in telling[:COLUMNS_PAIRED]}


def _recurs(codes: Ints) -> bool:
    sizes = np.bincount(codes)
    repeated = sizes[sizes > 1]
    return bool(repeated.size >= FEWEST_SUBJECTS and repeated.sum() >= REPEATED_SHARE * codes.size)


def _shared_rows(first: Ints, second: Ints, y: Ys) -> int:
    """How many rows repeat both values and their label; none if chance could explain it."""
    both = row_codes([first, second], y.size)
    by_chance = row_codes([first, np.random.default_rng(0).permutation(second)], y.size)
    is_planned = _recurs(both) and repeats(both) > ABOVE_CHANCE * repeats(by_chance)
    return repeats(both) if is_planned and share_labels(both, y) else 0
