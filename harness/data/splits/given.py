"""Folds that the user gave in a column."""

import numpy as np

from harness.base.arrays import Ints, Mask
from harness.data.dataset import Dataset, level_codes
from harness.errors import DataError, quoted
from harness.portable.readers import TRAIN_WORDS, in_training

MOST_FOLDS = 100
TEST_WORDS = (
    "test",
    "testing",
    "holdout",
    "hold-out",
    "valid",
    "validation",
    "val",
    "1",
    "true",
    "yes",
)


def given_folds(dataset: Dataset, column: str) -> tuple[list[int], Ints]:
    """The folds' numbers, and each row's fold as a position among them."""
    folds, names = level_codes(dataset.table, column)
    if not 2 <= len(names) <= MOST_FOLDS:
        raise DataError(
            f"--fold-column needs 2 to {MOST_FOLDS} values, but {column!r} has "
            f"{len(names):,}. To keep subjects together, use --group."
        )
    for fold, name in enumerate(names):
        _require_usable(dataset, f"Fold {name!r} of {column!r}", folds != fold, folds == fold)
    if not all(name.isdecimal() and str(int(name)) == name for name in names):
        return list(range(len(names))), folds
    numbers = sorted(map(int, names))
    return numbers, np.array([numbers.index(int(name)) for name in names])[folds]


def held_out(dataset: Dataset, column: str) -> tuple[Mask, Mask]:
    """The rows to train on and to score."""
    names = level_codes(dataset.table, column)[1]
    words = [name.lower() for name in names]
    tests = {word for word in words if word in TEST_WORDS}
    if len(tests) != 1 or len(tests) == len(set(words)) or {*words} - {*TRAIN_WORDS, *tests}:
        raise DataError(
            f"--split-column needs the values 'train' and 'test', but {column!r} has "
            f"{quoted(names)}. For several folds, use --fold-column."
        )
    train = in_training(dataset.table[column]).to_numpy()
    score = ~train
    _require_usable(dataset, f"The split in {column!r}", train, score)
    times = dataset.times
    if times is not None and times[train].max() >= times[score].min():
        raise DataError(f"The split in {column!r} trains on rows that are not in the past.")
    return train, score


def _require_usable(dataset: Dataset, what: str, train: Mask, score: Mask) -> None:
    target = dataset.schema.target
    if not all(target.can_score(dataset.y[rows]) for rows in (train, score)):
        raise DataError(f"{what} has only {target.too_little} to train or score on. Both need two.")
    groups = dataset.groups
    if groups is not None and np.isin(groups[score], groups[train]).any():
        raise DataError(f"{what} separates rows that --group keeps together. Give only one.")
