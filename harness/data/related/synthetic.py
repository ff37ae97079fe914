"""Find rows that were made by interpolating between others, as SMOTE makes them.

Among fine measurements they lie on a line. Rounding hides the line, and then it takes two signs:
they were appended and lie close to earlier rows, or they even out the classes and come in clumps.
"""

import numpy as np

from harness.base.arrays import Floats, Ints
from harness.data.copies import firsts
from harness.data.related import quick
from harness.data.related.near import Cell
from harness.data.related.ruler import Ruler, nearest
from harness.data.related.subjects import is_measured

FEWEST_COLUMNS = 3
MOST_COLUMNS = 20
FEWEST_VALUES = 20
FINEST = 1e-5  # of a column's largest value: a file may keep only six digits
STEPS_OFF = 1.2
NEAR_MISS = 4
END_ZONE = 0.03  # of a line, where a row may as well be a near copy
MOST_LUCK = 0.003
FEWEST_ROWS = 20
MANY = 0.1
FEW = 0.02
ROWS_ASKED = 300
ROWS_READ = 20_000
MOST_CLASSES = 6
FEWEST_ORIGINALS = 10
CLOSER = 0.6  # how often an appended row is nearer to an original than another original is
EVEN = 0.99
FEWEST_CLUMPED = 100
MOST_NEIGHBOURS = 256
CLUMPIER = 1.4
FADING = 1.3
WIDER_THAN_FAR = 1.1


def look_oversampled(ruler: Ruler, cells: list[Cell], y: Ints, copies: Ints | None) -> bool:
    """Without `cells`, as for a table of few possible rows, only the file's order can tell."""
    if not ruler.numeric:
        return False
    rows = np.arange(y.size)
    # Copies are dealt with already, but among whole numbers they are also what rounding leaves.
    if copies is not None and any(is_measured(ruler.table[name]) for name in ruler.numeric):
        rows = np.sort(firsts(copies))
    if _were_appended(ruler, rows, y):
        return True
    return bool(cells) and (_lie_on_lines(cells, y) or _are_clumped(ruler, rows, y))


def _lie_on_lines(cells: list[Cell], y: Ints) -> bool:
    """One class has many such rows, and another none: so it is not how the columns are made."""
    votes = [_lie_between(cell.numbers, cell.neighbours, y[cell.rows]) for cell in cells]
    classes = np.concatenate([y[cell.rows] for cell in cells])
    sizes, found = np.bincount(classes), np.bincount(classes, np.concatenate(votes))
    has_many = (found >= FEWEST_ROWS) & (found >= MANY * sizes)
    return bool(has_many.any() and ((sizes >= FEWEST_ROWS) & (found <= FEW * sizes)).any())


def _lie_between(numbers: Floats, neighbours: Ints, strata: Ints) -> Ints:
    """1 for a row that lies, but for rounding, on a line between two neighbours of its stratum.

    A near miss is -1: real rows that follow a curve have as many of those.
    """
    values = _in_rounding_steps(numbers)
    if values.shape[1] < FEWEST_COLUMNS:
        return np.zeros(len(numbers), dtype=int)
    arrows = values[neighbours] - values[:, None]
    arrows[strata[neighbours] != strata[:, None]] = 0
    back, ahead = _straightest_pair(arrows, values.std(axis=0))
    span = ahead - back
    along = -(back * span).sum(axis=1) / np.square(span).sum(axis=1).clip(1)
    off = np.abs(back + along[:, None] * span).max(axis=1)
    # One column places the row along the line, and each other could then match by luck.
    luck = np.sort(2 * STEPS_OFF / np.abs(span).clip(2 * STEPS_OFF), axis=1)[:, 1:].prod(axis=1)
    is_inside = np.abs(along - 0.5) < 0.5 - END_ZONE
    moves = (np.abs(span) > 2 * STEPS_OFF).sum(axis=1)
    is_telling = is_inside & (luck < MOST_LUCK) & (moves >= FEWEST_COLUMNS)
    return np.select([~is_telling, off <= STEPS_OFF, off <= NEAR_MISS], [0, 1, -1], 0)


def _in_rounding_steps(numbers: Floats) -> Floats:
    """Columns of many values, each in units of its smallest step."""
    gaps = np.diff(np.sort(numbers, axis=0), axis=0)
    columns = np.flatnonzero((gaps > 0).sum(axis=0) >= FEWEST_VALUES)[:MOST_COLUMNS]
    steps = np.where(gaps > 0, gaps, np.inf)[:, columns].min(axis=0, initial=np.inf)
    values = numbers[:, columns].astype(float)
    return np.asarray(values / np.maximum(steps, FINEST * np.abs(values).max(axis=0, initial=0)))


def _straightest_pair(arrows: Floats, scale: Floats) -> tuple[Floats, Floats]:
    """Of each row's arrows to its neighbours, the two that point most nearly apart."""
    units = arrows / scale
    units /= np.linalg.norm(units, axis=2, keepdims=True).clip(1e-12)
    cosines = (units @ units.transpose(0, 2, 1)).reshape(len(arrows), -1)
    first, second = np.divmod(cosines.argmin(axis=1), arrows.shape[1])
    rows = np.arange(len(arrows))
    return arrows[rows, first], arrows[rows, second]


def _were_appended(ruler: Ruler, rows: Ints, y: Ints) -> bool:
    """The file ends in a run of one class, whose rows lie around each of its earlier ones."""
    borders = np.flatnonzero(np.diff(y[rows])) + 1
    if borders.size < 2 * FEWEST_ORIGINALS:
        return False
    head, tail = np.split(rows, borders[-1:])
    originals = head[y[head] == y[-1]]
    if tail.size < FEWEST_ROWS or originals.size < FEWEST_ORIGINALS:
        return False
    random = np.random.default_rng(0)
    tail = random.permutation(tail)[:ROWS_ASKED]
    originals = random.permutation(originals)[:ROWS_READ]
    asked = np.arange(tail.size + min(originals.size, ROWS_ASKED))
    numbers = ruler.points(np.r_[tail, originals], with_text=False).numbers
    squares = _squares(numbers, asked)[:, tail.size :]
    closest, distances = nearest(squares, 2)
    # A burst of real rows is close to earlier ones too, but only to a few.
    if np.unique(closest[: tail.size]).size < min(tail.size, originals.size) / 3:
        return False
    distances = distances.round(6).sum(axis=1)
    closer = quick.score(np.column_stack([distances, -distances]), (asked < tail.size).astype(int))
    return bool(closer.value > max(CLOSER, quick.CHANCE + 4 * np.linalg.norm(closer.parts)))


def _are_clumped(ruler: Ruler, rows: Ints, y: Ints) -> bool:
    """Of classes of one size, one has far closer neighbours than its wider ones imply."""
    sizes = np.bincount(y)
    even = np.flatnonzero(sizes >= EVEN * sizes.max())
    classes = [own for each in even if (own := rows[y[rows] == each]).size >= FEWEST_CLUMPED]
    if len(classes) < 2 or len(ruler.numeric) < 2:
        return False
    count = min(MOST_NEIGHBOURS, min(own.size for own in classes) // 2)
    gaps = np.array([_gaps(ruler, own, count) for own in classes[:MOST_CLASSES]])
    near, far = gaps[:, :-1], gaps[:, -1]
    smoothest = (near.max(axis=1) / far).argmin()
    # A class that merely has fewer dimensions has wider gaps at every distance.
    least = np.maximum(CLUMPIER, FADING * far / far[smoothest])
    is_clumped = (near / near[smoothest]).max(axis=1) > least
    return bool((is_clumped & (near.max(axis=1) > WIDER_THAN_FAR * far)).any())


def _gaps(ruler: Ruler, rows: Ints, count: int) -> list[float]:
    """The mean gap, as for near copies, from near neighbours to far. Noise undoes the rounding."""
    random = np.random.default_rng(0)
    numbers = ruler.points(random.permutation(rows)[:ROWS_READ], with_text=False).numbers
    steps = np.diff(np.sort(numbers[:ROWS_ASKED], axis=0), axis=0)
    steps = np.where(steps > 0, steps, np.inf).min(axis=0)
    numbers = numbers + np.nan_to_num(steps, posinf=0) * random.uniform(-0.5, 0.5, numbers.shape)
    squares = nearest(_squares(numbers, np.arange(min(rows.size, ROWS_ASKED))), count + 1)[1]
    gaps = np.diff(np.log(squares.clip(1e-12))).mean(axis=0) * np.arange(1, count + 1)
    return [each.mean() + 1e-9 for each in np.split(gaps, [4, 16, max(32, count // 4)])]


def _squares(numbers: Floats, asked: Ints) -> Floats:
    """From the rows asked about to every other row."""
    lengths = np.square(numbers).sum(axis=1)
    found: Floats = lengths[asked, None] + lengths - 2 * numbers[asked] @ numbers.T
    found[asked, asked] = np.inf
    return found
