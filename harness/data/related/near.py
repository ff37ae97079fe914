"""Find near copies: a few rows that are far closer to each other than chance would put them.

Among independent rows, the logarithm of the ratio between the distances to the j-th and the next
neighbour, times j, is exponential with the same mean for every j. Far neighbours give that mean,
and a set of near copies ends at a gap that is far beyond it. A set with more rows than that can
see is an island: no chain of neighbours leaves it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints, Mask, Ys
from harness.data.copies import (
    LARGE_SET,
    components,
    equal_rows,
    firsts,
    joined,
    renumbered,
    share_labels,
)
from harness.data.related import steady
from harness.data.related.ruler import (
    FINGERPRINT,
    Points,
    Ruler,
    count_fingerprints,
    nearest,
)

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
STEADY_CELLS = 150_000  # of a table that is searched whole for steady columns
ISLAND_LINKS = 8  # neighbours of each row
LEAST_MOAT = 1.8  # the distance to other rows, over that within an island
LARGEST_SHARE = 0.07  # of rows, in one set


@dataclass(frozen=True)
class Cell:
    """Rows that lie together. `neighbours` counts within them, and a link within the table.

    `islands` numbers the large sets, and is -1 for other rows.
    """

    rows: Ints
    numbers: Floats
    neighbours: Ints
    distances: Floats
    islands: Ints

    @classmethod
    def of(cls, ruler: Ruler, rows: Ints) -> Cell:
        points = ruler.points(rows)
        distances = points.distances_but_for_gaps(np.arange(rows.size))
        np.fill_diagonal(distances, np.inf)
        neighbours, squares = nearest(distances, NEIGHBOURS)
        islands = _islands(distances, neighbours, squares)
        return cls(rows, points.numbers, neighbours, np.sqrt(squares.clip(1e-12)), islands)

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

    def links_within(self, radius: float) -> Ints:
        """Islands, and the parts of them that lie on this side of the cell's edge."""
        return self.rows[self._pairs(self.distances[:, :ISLAND_LINKS] <= radius)]

    def island_pairs(self, random: np.random.Generator) -> Ints:
        """Each row of an island, with any other of it, and with any row of the cell."""
        own = random.permutation(np.flatnonzero(self.islands >= 0))
        own = own[np.argsort(self.islands[own], kind="stable")]
        is_pair = np.diff(self.islands[own]) == 0
        first, second = own[1:][is_pair], own[:-1][is_pair]
        others = random.choice(self.rows.size, first.size)
        return np.asarray(self.rows[np.array([first, second, others])])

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
    def rows(self) -> Ints:
        return firsts(self.equal)

    def sample(self, strata: Ints) -> list[Cell]:
        """A bounded sample that keeps near copies together, around rows both rare and common."""
        if self.rows.size <= WHOLE_TABLE:
            return [Cell.of(self.ruler, self.rows)]
        random = np.random.default_rng(0)
        kinds, counts = np.unique(strata[self.rows], return_counts=True)
        ranks = np.linspace(0, kinds.size - 1, CELLS_SAMPLED).round().astype(int)
        cells = []
        for kind in kinds[np.argsort(counts, kind="stable")][ranks]:
            is_of_kind = strata[self.rows] == kind
            anchor, rows = random.choice(self.rows[is_of_kind]), self.rows
            keys = self.ruler.sort_keys(random)
            while rows.size > CELL_ROWS:
                rows = next(half for half in _halves(keys, rows, random) if anchor in half)
            cells.append(Cell.of(self.ruler, rows))
        return cells

    def in_steady_columns(self, sample: list[Cell]) -> Search | None:
        """Of only the measurements that neighbours nearly share. Others can hide a set's edge."""
        if self.rows.size < FEWEST_ROWS:
            return None
        ruler, rows = self.ruler, self.rows
        if rows.size * len(ruler.numeric) > STEADY_CELLS:
            rows = np.unique(np.hstack([cell.rows for cell in sample]))
        numbers = ruler.points(rows, with_text=False).numbers
        names = [ruler.numeric[each] for each in steady.steady_columns(numbers)]
        if not steady.FEWEST_COLUMNS <= len(names) < ruler.table.shape[1]:
            return None
        return Search(ruler.of_numbers(names), equal_rows(ruler.table[names]))

    def is_a_grid(self, sample: list[Cell]) -> bool:
        """Whether shuffling each column leaves rows as close, as in a designed experiment."""
        anywhere = np.random.default_rng(0).permutation(self.rows)[:CELL_ROWS]
        parts = [anywhere, *(cell.rows for cell in sample)]
        return not self.ruler.texts and all(map(self._are_as_close_shuffled, parts))

    def _are_as_close_shuffled(self, rows: Ints) -> bool:
        def closeness(points: Points) -> Floats:
            nearest_others = np.partition(points.distances(np.arange(rows.size)), 1)[:, 1]
            return np.quantile(nearest_others, [FLUKES, 0.5])

        real, shuffle = self.ruler.points(rows), np.random.default_rng(0).permuted
        numbers, levels = shuffle(real.numbers, axis=0), shuffle(real.levels, axis=0)
        shuffled = replace(real, numbers=numbers, levels=levels)
        return bool((closeness(shuffled) < WIDER**2 * closeness(real)).all())

    def all_links(self, sample: list[Cell]) -> Ints:
        """Search the whole table, for sets like those in the sample."""
        count = max(int(cell.is_copy.sum(axis=1).max()) for cell in sample)
        distances = np.concatenate([cell.distances[cell.is_copy] for cell in sample])
        radius = WIDER * float(np.quantile(distances, 0.9))
        return np.hstack([cell.wider_links(count, radius) for cell in self.partitions(sample)])

    def partitions(self, sample: list[Cell]) -> Iterator[Cell]:
        """Several, as each one parts a few near copies."""
        if self.rows.size <= WHOLE_TABLE:
            yield from sample
            return
        random = np.random.default_rng(1)
        for _ in range(PARTITIONS):
            keys, waiting = self.ruler.sort_keys(random), [self.rows]
            while waiting:
                rows = waiting.pop()
                if rows.size > 2 * CELL_ROWS:
                    waiting += _halves(keys, rows, random)
                else:
                    yield Cell.of(self.ruler, rows)

    def look_copied(self, cells: list[Cell], y: Ys) -> bool:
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
        if share_labels(components(links, y.size), y):
            return True
        random = np.random.default_rng(0)
        return self.are_jittered(np.vstack([links, random.choice(self.rows, links.shape[1])]))

    def are_jittered(self, triples: Ints) -> bool:
        """Whether rows differ slightly in several measurements, or only in their words."""
        within, between = self.differences(triples)
        if not within.any():
            return bool(self.ruler.texts)
        return count_fingerprints(within, between, FINGERPRINT) >= 2

    def differences(self, triples: Ints) -> tuple[Floats, Floats]:
        """Each triple is a row, its supposed copy, and another row."""
        first, second, other = np.random.default_rng(0).permutation(triples, axis=1)[:, :PAIRS]
        return self.ruler.differences(first, second), self.ruler.differences(first, other)

    def sets(self, links: Ints, copies: Ints | None, share: float = LARGEST_SHARE) -> Ints:
        """A number for each set of copies, near or exact, with at most a `share` of the rows."""
        linked = components(self.equal[links], self.rows.size)[self.equal]
        is_linked = np.isin(self.equal, self.equal[links])
        is_linked &= np.bincount(linked)[linked] <= max(3 * LARGEST_SET, share * linked.size)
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


def _islands(squares: Floats, neighbours: Ints, nearest_squares: Floats) -> Ints:
    """Given the squared distances to all rows, and to each row's neighbours."""
    size = len(squares)
    found = np.full(size, -1)
    if size < FEWEST_ROWS:
        return found
    # A stray row has neighbours on several islands, but is far off by their standards.
    reach = (WIDER**2 * nearest_squares[:, ISLAND_LINKS - 1])[neighbours[:, :ISLAND_LINKS]]
    row, place = np.nonzero(nearest_squares[:, :ISLAND_LINKS] <= reach)
    sets = components(np.array([row, neighbours[row, place]]), size)
    sizes = np.bincount(sets)
    for each in np.flatnonzero((sizes > LARGEST_SET) & (sizes < size / 2)):
        is_own = sets == each
        own = squares[np.flatnonzero(is_own)[:LARGEST_SET]]
        if np.median(own[:, ~is_own].min(axis=1)) > LEAST_MOAT**2 * np.median(own[:, is_own]):
            found[is_own] = found.max() + 1
    return found


def _copies_of_each(distances: Floats) -> Ints:
    """How many neighbours come before each row's most surprising gap, if it has one."""
    ratios = distances[:, 1:] / distances[:, :-1]
    gaps = np.log(ratios) * np.arange(1, NEIGHBOURS)
    usual = gaps[:, LARGEST_SET:].mean()
    is_gap = (gaps > SURPRISE * usual) & (ratios > LEAST_GAP)
    surprises = np.where(is_gap, gaps, 0)[:, : LARGEST_SET - 1]
    return np.asarray(np.where(surprises.any(axis=1), surprises.argmax(axis=1) + 1, 0))
