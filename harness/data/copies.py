"""Tell copied rows from rows that are equal because few rows are possible.

Equal rows that were drawn independently are what new data will hold too, so ordinary folds are
right for them, and holding them out together would hide a real signal.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from harness.base.arrays import Ints, Mask, Ys

# One row this common, and far ahead of the next, is a default or a blank and not a copy.
COMMON_SHARE = 0.1
COMMON_LEAD = 5
MOST_DISAGREEMENT = 0.1
MOST_RANK_DISAGREEMENT = 0.25  # a quantity is seldom the same twice
MANY_REPEATS = 0.1
MOSTLY_FILLED = 0.5
PARTLY_FILLED = 0.1
LARGE_SET = 8
CELLS_READ = 1000
FEWEST_DISTINCT = 20
ANCHORS = 8
MOST_CELLS_COMPARED = 2_000_000
MOST_VARIABLES = 8
FEWEST_JUDGED = 50  # rows of a class
FEWEST_ORIGINALS = 10
MOST_SINGLE = 0.2
SCARCER = 2.5


def cell_codes(column: pd.Series) -> Ints:
    """Number a column's values; missing is one more value."""
    try:
        return np.asarray(pd.factorize(column, use_na_sentinel=False)[0])
    except TypeError:  # lists and other cells without a hash
        return np.asarray(pd.factorize(column.map(str))[0])


def renumbered(codes: Ints) -> Ints:
    """From 0 and without gaps, in order of appearance."""
    return np.asarray(pd.factorize(codes)[0])


def row_codes(columns: Iterable[Ints], rows: int) -> Ints:
    """Number the distinct rows, given each column's codes."""
    combined: Ints = np.zeros(rows, dtype=np.int64)
    for codes in columns:
        combined, distinct = pd.factorize(combined * (int(codes.max(initial=0)) + 1) + codes)
        if distinct.size == rows:
            break
    return combined


def equal_rows(table: pd.DataFrame) -> Ints:
    return row_codes((cell_codes(table[name]) for name in table), len(table))


def _shuffled_codes(table: pd.DataFrame) -> Ints:
    shuffle = np.random.default_rng(0).permutation
    return row_codes((shuffle(cell_codes(table[name])) for name in table), len(table))


def repeats(codes: Ints) -> int:
    """How many rows repeat an earlier one."""
    return int(codes.size - codes.max() - 1)


def firsts(codes: Ints) -> Ints:
    """The first row of each set."""
    return np.unique(codes, return_index=True)[1]


def components(links: Ints, size: int) -> Ints:
    """Number the sets that links join, directly or not. `links` is two rows of positions."""
    graph = coo_array((np.ones(links.shape[1]), tuple(links)), (size, size))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=int)


def joined(first: Ints, second: Ints) -> Ints:
    """The smallest sets that keep together the rows of both groupings."""
    offset = int(first.max()) + 1
    return components(np.array([first, offset + second]), offset + int(second.max()) + 1)[first]


def disagreement(y: Ys, first: Ints, second: Ints) -> float:
    """How much pairs of rows differ in label: 0 if not at all, and 1 if as much as any two rows.

    Whole numbers are equal or not, while floats, the ranks of a quantity, can be close.
    """
    if y.dtype == float:
        by_chance = np.sum(y.var() + (y[first] - y.mean()) ** 2)
        return float(np.sum((y[first] - y[second]) ** 2) / by_chance)
    shares = np.bincount(y) / y.size
    by_chance = np.sum(1 - shares[y[first]])
    return float(np.count_nonzero(y[first] != y[second]) / by_chance)


def label_disagreement(sets: Ints, y: Ys) -> float:
    """Among the rows of a set: 0 if labels never differ, and 1 if as much as anywhere."""
    order = np.argsort(sets, kind="stable")
    is_pair = np.diff(sets[order]) == 0
    return disagreement(y, order[1:][is_pair], order[:-1][is_pair])


def share_labels(sets: Ints, y: Ys) -> bool:
    """A copy takes its label along; an independent row draws its own."""
    most = MOST_RANK_DISAGREEMENT if y.dtype == float else MOST_DISAGREEMENT
    return label_disagreement(sets, y) <= most


def _variety(y: Ints) -> float:
    """The chance that two rows differ in label."""
    return float(1 - np.square(np.unique(y, return_counts=True)[1] / y.size).sum())


def _is_fine(column: pd.Series) -> bool:
    """Values too fine to be drawn twice: long decimals, or several words in any script."""
    if column.dtype == float:
        return bool((column.round(3) != column).mean() > 0.5)
    return bool(column.str.encode("utf-8", "replace").str.len().mean() > 20)


@dataclass(frozen=True)
class EqualRows:
    """Rows with equal features. Without `y`, they are judged by their features alone.

    `y` numbers the target's different values, since a copy repeats a quantity exactly.
    """

    features: pd.DataFrame
    y: Ints | None
    folds: int

    @cached_property
    def codes(self) -> Ints:
        return equal_rows(self.features)

    def copies(self) -> Ints | None:
        """A number for each set of copies, or None if equal rows are equal by chance."""
        if not repeats(self._sets):
            return None
        if not self.are_few_possible and (self._cannot_coincide or self._exceeds_chance()):
            return self._sets
        return self._originals()

    def is_one_class_repeated(self) -> bool:
        """Oversampling, or else a signal: one class has far fewer distinct rows than it could."""
        if self.y is None:
            return False
        large = np.flatnonzero(np.bincount(self.y) >= FEWEST_JUDGED)
        if large.size < 2:
            return False
        sizes = [np.bincount(renumbered(self.codes[self.y == each])) for each in large]
        could = [_shuffled_codes(self.features[self.y == each]).max() + 1 for each in large]
        scarcity = np.array(could) / [each.size for each in sizes]
        scarcest = sizes[int(scarcity.argmax())]
        # Independent draws leave a tail of rows that were drawn once.
        has_no_tail = scarcest.size >= FEWEST_ORIGINALS and np.mean(scarcest == 1) < MOST_SINGLE
        return bool(has_no_tail and scarcity.max() > SCARCER * scarcity.min())

    @cached_property
    def are_few_possible(self) -> bool:
        """Columns may restate each other, as a code does a name, and so only seem to be many."""
        if repeats(self._sets) < MANY_REPEATS * self.codes.size or self._cannot_coincide:
            return False
        filled = max(map(self._filled, self._variables[:MOST_VARIABLES]))
        if self.y is None or share_labels(self._sets, self.y):
            return filled >= MOSTLY_FILLED
        if filled >= PARTLY_FILLED or self._are_named:
            return True
        # Labels differ, but that may be noise on copies of rows that are otherwise far apart.
        is_adjacent = self._least_changes[0].sum() <= 2
        return bool(is_adjacent and (self._are_large or self._variables[0].all()))

    @cached_property
    def _sets(self) -> Ints:
        """Each occurrence of a very common row has a number of its own."""
        return renumbered(np.where(self._is_common, -1 - np.arange(self.codes.size), self.codes))

    @cached_property
    def _is_common(self) -> Mask:
        counts, rows = np.bincount(self.codes, minlength=2), self.codes.size
        sizes = counts[self.codes]
        is_dominant = sizes > max(COMMON_LEAD * int(np.sort(counts)[-2]), COMMON_SHARE * rows)
        overfills_a_fold = sizes > max(rows / self.folds, LARGE_SET)
        if self.y is not None:  # unless its class is nothing but a few rows, over and over
            distinct = np.bincount(self.y[firsts(self.codes)], minlength=self.y.max() + 1)
            is_seldom = np.bincount(self.y)[self.y] < FEWEST_ORIGINALS
            overfills_a_fold &= (distinct[self.y] > self.folds) | is_seldom
            is_dominant |= self._are_defaults(self.y)[self.codes]
        return np.asarray(is_dominant | overfills_a_fold)

    def _are_defaults(self, y: Ints) -> Mask:
        """Large sets whose rows draw their own labels, in a table with few other repeats."""
        counts = np.bincount(self.codes)
        found = counts > max(2 * LARGE_SET, COMMON_LEAD * np.quantile(counts, 0.9))
        overall = _variety(y)
        for code in np.flatnonzero(found):
            found[code] = _variety(y[self.codes == code]) > overall / 2
        return np.asarray(found & (counts[found].sum() > COMMON_LEAD * (counts[~found] - 1).sum()))

    @property
    def _are_large(self) -> bool:
        return bool(np.median(np.bincount(self._sets)[self._sets]) >= LARGE_SET)

    @cached_property
    def _cannot_coincide(self) -> bool:
        """Free text or fine measurements, in too few columns for a shuffle to say so."""
        if self.features.shape[1] > 2 or self.codes.max() < FEWEST_DISTINCT:
            return False
        distinct = self.features.iloc[firsts(self.codes)[:CELLS_READ]]
        return all(column.is_unique and _is_fine(column) for _, column in distinct.items())

    def _exceeds_chance(self) -> bool:
        """Whether far fewer rows would repeat if the columns had nothing to do with each other."""
        by_chance = repeats(_shuffled_codes(self.features[~self._is_common]))
        return repeats(self._sets) > 1.5 * by_chance + 3

    @cached_property
    def _distinct(self) -> Ints:
        """The distinct rows' codes, the commonest first and of a bounded number."""
        rows = firsts(self.codes)[np.argsort(-np.bincount(self.codes), kind="stable")]
        table = self.features.iloc[rows[: max(2, MOST_CELLS_COMPARED // self.features.shape[1])]]
        return np.column_stack([cell_codes(table[name]) for name in table])

    @cached_property
    def _least_changes(self) -> Mask:
        """The columns that differ in the most alike pairs of rows, from among the commonest."""
        rows = self._distinct
        changes = np.vstack([rows[n + 1 :] != rows[n] for n in range(min(len(rows), ANCHORS))])
        counts = changes.sum(axis=1)
        return np.asarray(changes[counts == counts.min()])

    @cached_property
    def _variables(self) -> list[Mask]:
        """Columns that change together are one variable: a name and its code, or indicators."""
        change, column = np.nonzero(self._least_changes)
        variable = joined(change, column)
        positions = np.arange(self.features.shape[1])
        return [np.isin(positions, column[variable == each]) for each in np.unique(variable)]

    def _filled(self, variable: Mask) -> float:
        """The share that the table holds of a variable's further combinations with the rest."""
        rows = len(self._distinct)
        own, rest = (
            row_codes(self._distinct.T[each], rows).max() + 1 for each in (variable, ~variable)
        )
        fewest = max(own, rest)
        return float((rows - fewest) / max(own * rest - fewest, 1))

    @property
    def _are_named(self) -> bool:
        """One short category tells the rows apart, and the other columns describe it."""
        is_key = self._distinct.max(axis=0) + 1 == len(self._distinct)
        keys = self.features.loc[:, is_key & (self.features.dtypes != np.dtype(float)).to_numpy()]
        return not all(_is_fine(keys[name].head(CELLS_READ)) for name in keys)

    def _originals(self) -> Ints | None:
        """If the whole table was repeated, then of each few equal rows only one was drawn."""
        if self.y is None:
            return None
        alike = row_codes([self.codes, self.y], self.y.size)
        counts = np.bincount(alike)
        times = int(np.gcd.reduce(counts))
        if times == 1 or counts.size < FEWEST_DISTINCT or counts.min() == counts.max():
            return None
        return renumbered(np.argsort(np.argsort(alike, kind="stable")) // times)
