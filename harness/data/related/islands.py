"""Find large sets of near copies: islands, which no chain of neighbours leaves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints
from harness.data.related.near import ISLAND_LINKS, LARGEST_SET, WHOLE_TABLE, WIDER, Cell, Search
from harness.data.related.ruler import Ruler

FEWEST_ISLANDS = 5
MANY_ISLANDS = 40
LARGEST_ISLAND = 0.5  # of rows
MOST_ROWS = 0.75
TIGHT = 0.015  # the squared distance within sets, as a share of that between them
OVERVIEW_ROWS = 1000
ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Islands:
    """`small` numbers only the sets that hold a small share of the rows each, and `sets` all.

    Tight sets are mere specks, which a population's clusters seldom are.
    """

    sets: Ints
    small: Ints
    are_tight: bool

    @property
    def count(self) -> int:
        return _large_sizes(self.sets).size

    @property
    def fill_the_table(self) -> bool:
        return bool(_large_sizes(self.sets).sum() >= MOST_ROWS * self.sets.size)

    @property
    def look_augmented(self) -> bool:
        return self._are_many or self.are_even

    @property
    def are_surely_copies(self) -> bool:
        return self._are_many or (self.are_even and self.are_tight)

    @property
    def _are_many(self) -> bool:
        """Too many for the clusters of a population."""
        return _large_sizes(self.small).size >= MANY_ISLANDS

    @property
    def are_even(self) -> bool:
        """Most are of one size, as clusters drawn row by row are not."""
        sizes = _large_sizes(self.small)
        return bool(np.bincount(sizes).max(initial=0) >= max(FEWEST_ISLANDS, sizes.size / 2))


def find_islands(search: Search, sample: list[Cell], copies: Ints | None) -> Islands | None:
    """Those of the whole table, if the sample or an overview shows any."""
    by_cells = by_overview = np.empty((2, 0), dtype=int)
    seen = []
    if _has_islands(search, sample):
        seen, by_cells = sample, _links_like_those_in(search, sample)
    overview = sample[0] if search.rows.size <= WHOLE_TABLE else _overview(search)
    if overview.islands.max() + 1 >= FEWEST_ISLANDS and _has_islands(search, [overview]):
        seen, by_overview = [overview], _links_to_islands(search, overview)
    if not seen:
        return None
    within, between = search.differences(_triples(seen))
    return Islands(
        sets=search.sets(np.hstack([by_cells, by_overview]), copies, LARGEST_ISLAND),
        small=search.sets(by_cells, copies),
        are_tight=bool(within.sum() <= TIGHT * between.sum()),
    )


def make_up_classes(sets: Ints, y: Ints) -> bool:
    """Whether a class is typically a few of the sets: they are then its clusters, not copies."""
    is_large = np.bincount(sets)[sets] * FEWEST_ISLANDS > np.bincount(y)[y]
    return bool(is_large.mean() > 0.5)


def are_the_classes(sets: Ints, y: Ints) -> bool:
    """Whether a class typically has just one large set."""
    is_large = np.bincount(sets)[sets] > LARGEST_SET
    majorities = pd.Series(y[is_large]).groupby(sets[is_large]).agg(lambda own: own.mode()[0])
    return bool(majorities.duplicated(keep=False).mean() < 0.5)


def _large_sizes(sets: Ints) -> Ints:
    sizes = np.bincount(sets)
    return np.asarray(sizes[sizes > LARGEST_SET])


def _has_islands(search: Search, cells: list[Cell]) -> bool:
    triples = _triples(cells)
    return bool(triples.size) and search.are_jittered(triples)


def _triples(cells: list[Cell]) -> Ints:
    random = np.random.default_rng(0)
    return np.hstack([cell.island_pairs(random) for cell in cells])


def _links_like_those_in(search: Search, sample: list[Cell]) -> Ints:
    reaches = [cell.distances[cell.islands >= 0, ISLAND_LINKS - 1] for cell in sample]
    radius = WIDER * float(np.quantile(np.concatenate(reaches), 0.9))
    return np.hstack([cell.links_within(radius) for cell in search.partitions(sample)])


def _overview(search: Search) -> Cell:
    """Rows from all over the table, which show the sets that are too large for a cell."""
    drawn = np.random.default_rng(0).choice(search.rows, OVERVIEW_ROWS, replace=False)
    return Cell.of(search.ruler, np.sort(drawn))


def _links_to_islands(search: Search, overview: Cell) -> Ints:
    """From each row to the first of the nearest island, if it lies about as close as the others."""
    is_ashore = overview.islands >= 0
    islands, members = overview.islands[is_ashore], overview.rows[is_ashore]
    anchors = members[np.unique(islands, return_index=True)[1]]
    if overview.rows.size == search.rows.size:
        return np.array([members, anchors[islands]])
    closest, squares = _closest(search.ruler, members, anchors)
    farthest = pd.Series(squares).groupby(closest).max().reindex(range(anchors.size)).to_numpy()
    closest, squares = _closest(search.ruler, search.rows, anchors)
    is_close = squares <= WIDER**2 * farthest[closest]
    nearest_anchors = anchors[closest]
    links = np.array([search.rows, nearest_anchors])
    return links[:, is_close]


def _closest(ruler: Ruler, rows: Ints, anchors: Ints) -> tuple[Ints, Floats]:
    """Each row's nearest anchor, and the squared distance to it."""
    closest, squares = [], []
    for some in np.array_split(rows, 1 + rows.size // ROWS_AT_ONCE):
        points = ruler.points(np.concatenate([anchors, some]))
        found = points.distances_but_for_gaps(np.arange(anchors.size))[:, anchors.size :]
        closest.append(found.argmin(axis=0))
        squares.append(found.min(axis=0))
    return np.concatenate(closest), np.concatenate(squares)
