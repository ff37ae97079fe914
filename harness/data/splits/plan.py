"""The outer folds of a study, and the inner folds of each."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.config.options import Settings
from harness.data.copies import repeats
from harness.data.dataset import Dataset, level_codes
from harness.data.splits.assign import has_two_classes, joined, shuffled_folds, time_blocks
from harness.data.splits.rows import Fold, Rows, Split
from harness.errors import DataError, quoted

INNER_FOLDS = 4
FEWEST_TO_REUSE = 4
MOST_GIVEN_FOLDS = 100
TRAIN_WORDS = ("train", "training", "0", "false", "no")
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

Masks = tuple[Any, Any]


@dataclass(frozen=True)
class Plan:
    """`final` is None for a hold-out split, where the scored recipe is the final one."""

    outer: list[Fold]
    final: Fold | None
    description: str
    notes: list[str]
    units: Any | None  # rows that were kept together share a number

    @property
    def folds(self) -> list[Fold]:
        return self.outer + ([self.final] if self.final else [])


def make_plan(dataset: Dataset, settings: Settings) -> Plan:
    return _Planner(dataset, settings).plan()


class _Planner:
    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self.dataset, self.settings, self.y = dataset, settings, dataset.y
        self.is_given = bool(settings.fold_column or settings.split_column)
        self.units = joined(dataset.groups, dataset.copies)
        self.everything = np.ones(self.y.size, dtype=bool)
        self.notes: list[str] = []

    def plan(self) -> Plan:
        settings = self.settings
        if settings.split_column:
            outer = [self._own_fold(0, 0, *self._held_out(settings.split_column))]
            final, how = None, f"one hold-out split from {settings.split_column!r}"
        elif settings.time:
            outer = [self._own_fold(0, n, *masks) for n, masks in enumerate(self._timed())]
            final = Fold(None, None, Rows.of(self.everything), None, self._inner(self.everything))
            how = f"{len(outer)} folds in order of {settings.time!r}, each trained on its past"
        else:
            outer, final, how = self._cross_validation()
        self._note_rare_classes(outer)
        self._note_copies(outer)
        if settings.group:
            how += f", keeping each {settings.group!r} together"
        return Plan(outer, final, how, self.notes, self.units)

    def _cross_validation(self) -> tuple[list[Fold], Fold, str]:
        settings = self.settings
        if settings.fold_column:
            numbers, folds = self._given_folds(settings.fold_column)
            dealt, how = [folds], f"{len(numbers)} folds from {settings.fold_column!r}"
        else:
            dealt = [self._dealt(repeat) for repeat in range(settings.repeats)]
            numbers, how = list(range(settings.folds)), f"{dealt[0].max() + 1} stratified folds"
            how += f" x {settings.repeats} repeats" if settings.repeats > 1 else ""
            if (fewest := min(folds.max() for folds in dealt) + 1) < settings.folds:
                self.notes.append(
                    f"Using {fewest} folds: with {settings.folds}, some would hold only one class."
                )
        outer = [
            self._reusing_fold(repeat, numbers[fold], folds, fold)
            for repeat, folds in enumerate(dealt)
            for fold in range(folds.max() + 1)
        ]
        return outer, self._final(dealt[0]), how

    def _dealt(self, repeat: int) -> Any:
        settings = self.settings
        seed = (settings.seed + 7919 * repeat) % 2**32
        folds = shuffled_folds(self.y, self.units, settings.folds, seed)
        if folds is None:
            what = "rows" if self.units is None else "groups or distinct rows"
            raise DataError(
                f"There are too few {what} outside the largest class to both train and score on "
                "two classes. Collect more of the rarer class."
            )
        return folds

    def _given_folds(self, column: str) -> tuple[list[int], Any]:
        folds, names = level_codes(self.dataset.table, column)
        if not 2 <= len(names) <= MOST_GIVEN_FOLDS:
            raise DataError(
                f"--fold-column needs 2 to {MOST_GIVEN_FOLDS} values, but {column!r} has "
                f"{len(names):,}. To keep subjects together, use --group."
            )
        for fold, name in enumerate(names):
            self._require_usable(f"Fold {name!r} of {column!r}", folds != fold, folds == fold)
        if not all(name.isdecimal() and str(int(name)) == name for name in names):
            return list(range(len(names))), folds
        numbers = sorted(map(int, names))
        return numbers, np.array([numbers.index(int(name)) for name in names])[folds]

    def _held_out(self, column: str) -> Masks:
        codes, names = level_codes(self.dataset.table, column)
        words = [name.lower() for name in names]
        is_train = np.isin(words, TRAIN_WORDS)
        if "train" in column.lower() and not any(word.startswith("train") for word in words):
            is_train = ~is_train  # is_train = 1 marks the training rows
        tests = {word for word in words if word in TEST_WORDS}
        if len(tests) != 1 or len(tests) == len(set(words)) or {*words} - {*TRAIN_WORDS, *tests}:
            raise DataError(
                f"--split-column needs the values 'train' and 'test', but {column!r} has "
                f"{quoted(names)}. For several folds, use --fold-column."
            )
        train, score = is_train[codes], ~is_train[codes]
        self._require_usable(f"The split in {column!r}", train, score)
        times = self.dataset.times
        if times is not None and times[train].max() >= times[score].min():
            raise DataError(f"The split in {column!r} trains on rows that are not in the past.")
        return train, score

    def _require_usable(self, what: str, train: Any, score: Any) -> None:
        if not (has_two_classes(self.y[train]) and has_two_classes(self.y[score])):
            raise DataError(f"{what} has only one class to train or score on. Both need two.")
        groups = self.dataset.groups
        if groups is not None and np.isin(groups[score], groups[train]).any():
            raise DataError(f"{what} separates rows of one {self.settings.group!r}.")

    def _timed(self) -> list[Masks]:
        masks = self._forward(self.everything, self.settings.folds)
        if not masks:
            raise DataError(
                f"In order of {self.settings.time!r} there is no past and future that each hold "
                "two classes" + (" and different groups." if self.settings.group else ".")
            )
        if len(masks) < self.settings.folds:
            self.notes.append(
                f"Using {len(masks)} folds: a period with only one class joins its neighbour."
            )
        return masks

    def _forward(self, within: Any, count: int) -> list[Masks]:
        assert self.dataset.times is not None
        blocks = np.full(self.y.size, -1)
        blocks[within] = time_blocks(self.y[within], self.dataset.times[within], count + 1)
        found = []
        for block in range(1, blocks.max() + 1):
            train, score = within & (blocks < block), blocks == block
            if (groups := self.dataset.groups) is not None:
                train &= ~np.isin(groups, groups[score])
            if has_two_classes(self.y[train]):
                found.append((train, score))
        return found

    def _inner(self, within: Any) -> tuple[Split, ...]:
        """Split a study's own rows. With too few to do so there are no inner folds."""
        settings = self.settings
        count = settings.inner_folds or INNER_FOLDS
        if settings.time:  # latest first: they are the most like what will be scored
            masks = self._forward(within, count)[::-1]
            return tuple(Split(Rows.of(train), Rows.of(score)) for train, score in masks)
        units = self.dataset.groups if self.is_given else self.units
        seed = settings.seed if settings.inner_shuffle else None
        own = shuffled_folds(self.y[within], None if units is None else units[within], count, seed)
        if own is None:
            return ()
        folds = np.full(self.y.size, -1)
        folds[within] = own
        return tuple(
            Split(Rows.of(within & (folds != fold)), Rows.of(folds == fold))
            for fold in range(own.max() + 1)
        )

    def _own_fold(self, repeat: int, number: int, train: Any, score: Any) -> Fold:
        return Fold(repeat, number, Rows.of(train), Rows.of(score), self._inner(train))

    def _reuses(self, folds: Any) -> bool:
        settings = self.settings
        is_declared = settings.inner_folds is not None or not settings.inner_shuffle
        return bool(folds.max() + 1 >= FEWEST_TO_REUSE and not is_declared)

    def _reusing_fold(self, repeat: int, number: int, folds: Any, fold: int) -> Fold:
        train, score = folds != fold, folds == fold
        if not self._reuses(folds):
            return self._own_fold(repeat, number, train, score)
        # Neighbours first: then a ring of K fits gives every study its first two inner folds.
        count = folds.max() + 1
        steps = sorted(range(1, count), key=lambda step: min(step, count - step))
        inner = tuple(_pair(folds, fold, (fold + step) % count) for step in steps)
        return Fold(repeat, number, Rows.of(train), Rows.of(score), inner)

    def _final(self, folds: Any) -> Fold:
        count = folds.max() + 1
        if not self._reuses(folds):
            inner = self._inner(self.everything)
        elif self.settings.exhaustive:
            inner = tuple(Split(Rows.of(folds != n), Rows.of(folds == n)) for n in range(count))
        else:  # the ring scores every row once, on fits that the outer studies have made already
            inner = tuple(_pair(folds, (fold - 1) % count, fold) for fold in range(count))
        return Fold(None, None, Rows.of(self.everything), None, inner)

    def _note_rare_classes(self, outer: list[Fold]) -> None:
        count = len(self.dataset.schema.target.classes)
        seen = [
            np.bincount(self.y[fold.score.index], minlength=count) for fold in outer if fold.score
        ]
        rare = np.flatnonzero(np.min(seen, axis=0) == 0)
        if rare.size:
            names = [self.dataset.schema.target.names[each] for each in rare]
            self.notes.append(
                f"Some folds have no row of class {quoted(names, 5)}. Each fold averages over the "
                "classes that it has; a class absent from training gets probability 0."
            )
        if any(not fold.inner for fold in outer):
            self.notes.append(
                "Some folds have too few rows of a class to tune on, and use a first candidate."
            )

    def _note_copies(self, outer: list[Fold]) -> None:
        copies = self.dataset.copies
        if copies is None:
            return
        if not (self.is_given or self.settings.time):
            self.notes.append(
                f"{repeats(copies):,} rows are copies; each stays in the fold of its original "
                "(--copies split overrides)."
            )
            return
        shared = sum(
            np.isin(copies[fold.score.index], copies[fold.train.index]).sum()
            for fold in outer
            if fold.score
        )
        if shared:
            self.notes.append(
                f"In the folds given, {shared:,} scored rows have a copy in training."
            )


def _pair(folds: Any, left_out: int, scored: int) -> Split:
    train = (folds != left_out) & (folds != scored)
    return Split(Rows.of(train), Rows.of(folds == scored), twin=Rows.of(folds == left_out))
