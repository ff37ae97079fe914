"""What classes say about a table's columns, rows and folds."""

import numpy as np

from harness.base.arrays import Ints
from harness.errors import quoted
from harness.tasks.classification.target import Target

MANY_LEVELS = 10


def many_levels(y: Ints) -> int:
    """More values than a recoding of the classes would have."""
    return max(MANY_LEVELS, 2 * (int(y.max()) + 1))


def strength(codes: Ints, y: Ints) -> float:
    """The share of the baseline's errors that a column with few levels removes by itself."""
    if codes.max() >= y.size / 4:
        return 0.0
    classes = int(y.max()) + 1
    pairs, counts = np.unique(codes * classes + y, return_counts=True)
    largest = np.zeros(codes.max() + 1, dtype=int)
    np.maximum.at(largest, pairs // classes, counts)
    return float(1 - (y.size - largest.sum()) / (y.size - np.bincount(y).max()))


def disagreement(y: Ints, first: Ints, second: Ints) -> float:
    """How often pairs of rows differ in class: 0 if never, and 1 if as often as any two rows."""
    shares = np.bincount(y) / y.size
    by_chance = np.sum(1 - shares[y[first]])
    return float(np.count_nonzero(y[first] != y[second]) / by_chance)


def note_on_absent(target: Target, scored: list[Ints]) -> str | None:
    """`scored` holds each fold's labels."""
    fewest = np.min([np.bincount(y, minlength=target.width) for y in scored], axis=0)
    names = [name for name, count in zip(target.names, fewest, strict=True) if count == 0]
    if not names:
        return None
    return (
        f"Some folds have no row of class {quoted(names, 5)}. Each fold averages over the "
        "classes that it has; a class absent from training gets probability 0."
    )
