"""Find near copies: a few rows that are far closer to each other than chance would put them.

Among independent rows, the logarithm of the ratio between the distances to the j-th and the next
neighbour, times j, is exponential with the same mean for every j. Far neighbours give that mean,
and a set of near copies ends at a gap that is far beyond it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints, Mask
from harness.data.copies import LARGE_SET, components, firsts, joined, renumbered, share_labels
from harness.data.related.ruler import FINGERPRINT, Ruler, count_fingerprints, nearest

LARGEST_SET = 16
NEIGHBOURS = 24
FEWEST_ROWS = 40
SURPRISE = 6.0  # a gap this many times the mean comes by chance once in 400
LEAST_GAP = 1.4
FLUKES = 0.02  # of rows
WIDER = 1.5
WHOLE_TABLE = 1500
CELL_ROWS = 500
CELLS_SAMPLED = 4
PARTITIONS = 4
PAIRS = 300


@dataclass(frozen=True)
class Cell:
    """Rows that lie together. `neighbours` counts within them, and a link within the table."""

    rows: Ints
    numbers: Floats
    neighbours: Ints
    distances: Floats

    @classmethod
    def of(cls, ruler: Ruler, rows: Ints) -> "Cell":
        points = ruler.points(rows)
        distances = points.distances(np.arange(rows.size))
        np.fill_diagonal(distances, np.inf)
        neighbours, squares = nearest(distances, NEIGHBOURS)
        return cls(rows, points.numbers, neighbours, np.sqrt(squares.clip(1e-12)))

    @cached_property
    def is_copy(self) -> Mask:
        """Which of each row's neighbours are near copies of it."""
        if self.rows.size < FEWEST_ROWS:
            return np.zeros(self.neighbours.shape, dtype=bool)
        counts = _copies_of_each(self.distances)
        is_copy = np.arange(NEIGHBOURS) < counts[:, None]
        sets = self._sets(is_copy)
        # Every member must see the same set: a gap that only some see is an edge of a larger cloud.
        is_broken = np.bincount(sets, counts + 1 != np.bincount(sets)[sets]) > 0
        return np.asarray(is_copy & ~is_broken[sets, None])

    @property
    def links(self) -> Ints:
        return self.rows[self._pairs(self.is_copy)]

    def wider_links(self, count: int, radius: float) -> Ints:
        """Sets that lie side by side hide each other's gap, so link rows that are as close too."""
        first, second = self._pairs(self.distances[:, :count] <= radius)
        is_mutual = (self.neighbours[second, :count] == first[:, None]).any(axis=1)
        links = np.array([first, second])[:, is_mutual]
        sets = components(links, self.rows.size)
        is_small = np.bincount(sets)[sets[links[0]]] <= 3 * LARGEST_SET
        return np.hstack([self.links, self.rows[links[:, is_small]]])

    def _pairs(self, is_link: Mask) -> Ints:
        row, place = np.nonzero(is_link)
        return np.array([row, self.neighbours[row, place]])

    def _sets(self, is_link: Mask) -> Ints:
        return components(self._pairs(is_link), self.rows.size)


@dataclass(frozen=True)
class Search:
    """Looks among the distinct rows, which `equal` numbers."""

    ruler: Ruler
    equal: Ints

    @cached_property
    def _rows(self) -> Ints:
        return firsts(self.equal)

    def sample(self, strata: Ints) -> list[Cell]:
        """A bounded sample that keeps near copies together, around rows both rare and common."""
        if self._rows.size <= WHOLE_TABLE:
            return [Cell.of(self.ruler, self._rows)]
        random = np.random.default_rng(0)
        kinds, counts = np.unique(strata[self._rows], return_counts=True)
        ranks = np.linspace(0, kinds.size - 1, CELLS_SAMPLED).round().astype(int)
        cells = []
        for kind in kinds[np.argsort(counts, kind="stable")][ranks]:
            anchor, rows = random.choice(self._rows[strata[self._rows] == kind]), self._rows
            keys = self.ruler.sort_keys(random)
            while rows.size > CELL_ROWS:
                rows = next(half for half in _halves(keys, rows, random) if anchor in half)
            cells.append(Cell.of(self.ruler, rows))
        return cells

    def all_links(self, sample: list[Cell]) -> Ints:
        """Search the whole table, for sets like those in the sample."""
        count = max(int(cell.is_copy.sum(axis=1).max()) for cell in sample)
        distances = np.concatenate([cell.distances[cell.is_copy] for cell in sample])
        radius = WIDER * float(np.quantile(distances, 0.9))
        cells = sample if self._rows.size <= WHOLE_TABLE else self._partitions()
        return np.hstack([cell.wider_links(count, radius) for cell in cells])

    def _partitions(self) -> Iterator[Cell]:
        """Several, as each one parts a few near copies."""
        random = np.random.default_rng(1)
        for _ in range(PARTITIONS):
            keys, waiting = self.ruler.sort_keys(random), [self._rows]
            while waiting:
                rows = waiting.pop()
                if rows.size > 2 * CELL_ROWS:
                    waiting += _halves(keys, rows, random)
                else:
                    yield Cell.of(self.ruler, rows)

    def look_copied(self, cells: list[Cell], y: Ints) -> bool:
        """Whether the sets in a sample are neither a few flukes, nor clusters, nor categories."""
        counts = np.concatenate([cell.is_copy.sum(axis=1) for cell in cells])
        sizes = counts[counts > 0] + 1
        if sizes.size <= FLUKES * counts.size:
            return False
        # Clusters drawn row by row differ in size, so large sets must be many and of one size.
        usual = np.bincount(sizes).max()
        if np.median(sizes) > LARGE_SET and usual < max(sizes.size / 2, 5 * np.median(sizes)):
            return False
        links = np.hstack([cell.links for cell in cells])
        return share_labels(components(links, y.size), y) or self._are_jittered(links)

    def _are_jittered(self, links: Ints) -> bool:
        """Whether linked rows differ slightly in several measurements, or only in their words."""
        random = np.random.default_rng(0)
        first, second = random.permutation(links, axis=1)[:, :PAIRS]
        within = self.ruler.differences(first, second)
        between = self.ruler.differences(first, random.choice(self._rows, first.size))
        if not within.any():
            return bool(self.ruler.texts)
        return count_fingerprints(within, between, FINGERPRINT) >= 2

    def sets(self, links: Ints, copies: Ints | None) -> Ints:
        """A number for each set of copies, near or exact."""
        linked = components(self.equal[links], self._rows.size)[self.equal]
        is_linked = np.isin(self.equal, self.equal[links])
        is_linked &= np.bincount(linked)[linked] <= max(3 * LARGEST_SET, linked.size / 20)
        found = renumbered(np.where(is_linked, linked, -1 - np.arange(linked.size)))
        return found if copies is None else joined(found, copies)


def _halves(keys: pd.DataFrame, rows: Ints, random: np.random.Generator) -> list[Ints]:
    """Cut at the median of some column, leaving equal values on one side."""
    for position in random.permutation(keys.shape[1]):
        column = keys.iloc[:, position]
        if column.dtype == float:
            values = np.nan_to_num(column.to_numpy()[rows])
        else:
            values = pd.factorize(column.iloc[rows], sort=True)[0]
        middle = np.median(values)
        for is_low in (values <= middle, values < middle):
            if 0.1 < is_low.mean() < 0.9:
                return [rows[is_low], rows[~is_low]]
    return np.array_split(rows, 2)


def _copies_of_each(distances: Floats) -> Ints:
    """How many neighbours come before each row's most surprising gap, if it has one."""
    ratios = distances[:, 1:] / distances[:, :-1]
    gaps = np.log(ratios) * np.arange(1, NEIGHBOURS)
    usual = gaps[:, LARGEST_SET:].mean()
    is_gap = (gaps > SURPRISE * usual) & (ratios > LEAST_GAP)
    surprises = np.where(is_gap, gaps, 0)[:, : LARGEST_SET - 1]
    return np.where(surprises.any(axis=1), surprises.argmax(axis=1) + 1, 0)
