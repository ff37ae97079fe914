"""The outer folds of a study, and the inner folds of each."""

from dataclasses import dataclass

import numpy as np

from harness.base.arrays import Ints, Mask
from harness.config.options import Settings
from harness.data.copies import repeats
from harness.data.dataset import Dataset
from harness.data.splits.assign import shuffled_folds, time_blocks
from harness.data.splits.balance import is_balanced
from harness.data.splits.given import given_folds, held_out
from harness.data.splits.rows import Fold, Rows, Split
from harness.data.splits.units import Units
from harness.errors import DataError

INNER_FOLDS = 4
FEWEST_TO_REUSE = 4
UNEVEN = 2  # the largest fold over the smallest
UNEVEN_MIX = 0.1  # a stratum's share of a fold, less its share of the table

type Masks = tuple[Mask, Mask]


@dataclass(frozen=True)
class Plan:
    """`final` is None for a hold-out split, where the scored recipe is the final one."""

    outer: list[Fold]
    final: Fold | None
    description: str
    notes: list[str]
    units: Ints | None  # rows that were kept together share a number
    inner_units: Ints | None  # those of them that a search may know of

    @property
    def folds(self) -> list[Fold]:
        return self.outer + ([self.final] if self.final else [])


def make_plan(dataset: Dataset, settings: Settings) -> Plan:
    return _Planner(dataset, settings).plan()


class _Planner:
    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self.dataset, self.settings, self.y = dataset, settings, dataset.y
        self.target = dataset.schema.target
        self.units = Units.of(dataset, settings.folds)
        self.is_dealt = not (settings.gives_folds or settings.time)
        if not self.is_dealt:
            self.units = Units(self.units.together)
        # Which rows are copies depends on the scored rows too, so given folds do without.
        self.inner_units = dataset.groups if settings.gives_folds else self.units.together
        self.everything = np.ones(self.y.size, dtype=bool)
        self.notes: list[str] = []

    def plan(self) -> Plan:
        settings = self.settings
        if settings.split_column:
            outer = [self._own_fold(0, 0, *held_out(self.dataset, settings.split_column))]
            final, how = None, f"one hold-out split from {settings.split_column!r}"
        elif settings.time:
            outer = [self._own_fold(0, n, *masks) for n, masks in enumerate(self._timed())]
            final = Fold(None, None, Rows.of(self.everything), None, self._inner(self.everything))
            how = f"{len(outer)} folds in order of {settings.time!r}, each trained on its past"
        else:
            outer, final, how = self._cross_validation()
        self._note_shortages(outer)
        self._note_uneven_folds(outer)
        self._note_uneven_mixes(outer)
        self._note_copies(outer)
        if kept := self._kept_together():
            how += f", keeping {' and '.join(kept)} together"
        if self.units.straddling is not None:
            how += " and training on no copy of a scored row"
        return Plan(outer, final, how, self.notes, self.units.together, self.inner_units)

    def _kept_together(self) -> list[str]:
        kept = []
        if self.settings.group:
            kept.append(f"each {self.settings.group!r}")
        if (stretches := self.dataset.stretches) is not None:
            is_consecutive = (np.diff(stretches) >= 0).all()
            kept.append("stretches of the file" if is_consecutive else "stretches of related rows")
        if self.dataset.copies is not None and self.is_dealt and self.units.straddling is None:
            kept.append("copied rows")
        return kept

    def _cross_validation(self) -> tuple[list[Fold], Fold, str]:
        settings = self.settings
        if settings.fold_column:
            numbers, folds = given_folds(self.dataset, settings.fold_column)
            dealt, how = [folds], f"{len(numbers)} folds from {settings.fold_column!r}"
        else:
            dealt = [self._dealt(repeat) for repeat in range(settings.repeats)]
            numbers, how = (
                list(range(settings.folds)),
                f"{dealt[0].max() + 1} {self.target.folds_name}",
            )
            how += f" x {settings.repeats} repeats" if settings.repeats > 1 else ""
            if (fewest := min(folds.max() for folds in dealt) + 1) < settings.folds:
                self.notes.append(
                    f"Using {fewest} folds: with {settings.folds}, some would hold only "
                    f"{self.target.too_little}."
                )
        outer = [
            self._reusing_fold(repeat, numbers[fold], folds, fold)
            for repeat, folds in enumerate(dealt)
            for fold in range(folds.max() + 1)
        ]
        return outer, self._final(dealt[0]), how

    def _dealt(self, repeat: int) -> Ints:
        settings = self.settings
        seed = (settings.seed + 7919 * repeat) % 2**32
        folds = shuffled_folds(self.target, self.y, self.units.together, settings.folds, seed)
        if folds is None:
            what = "rows" if self.units.together is None else "groups or distinct rows"
            raise DataError(
                f"There are too few {what} outside the commonest label to both train and score on "
                f"{self.target.enough}. Collect more of the rarer kind."
            )
        return folds

    def _timed(self) -> list[Masks]:
        masks = self._forward(self.everything, self.settings.folds)
        if not masks:
            raise DataError(
                f"In order of {self.settings.time!r} there is no past and future that each hold "
                + self.target.enough
                + (" and different groups." if self.settings.group else ".")
            )
        if len(masks) < self.settings.folds:
            self.notes.append(
                f"Using {len(masks)} folds: a period with only {self.target.too_little} joins its "
                "neighbour."
            )
        return masks

    def _forward(self, within: Mask, count: int) -> list[Masks]:
        assert self.dataset.times is not None
        blocks = np.full(self.y.size, -1)
        blocks[within] = time_blocks(
            self.target, self.y[within], self.dataset.times[within], count + 1
        )
        found = []
        for block in range(1, blocks.max() + 1):
            train, score = within & (blocks < block), blocks == block
            if (groups := self.dataset.groups) is not None:
                train &= ~np.isin(groups, groups[score])
            if self.target.can_score(self.y[train]):
                found.append((train, score))
        return found

    def _inner(self, within: Mask) -> tuple[Split, ...]:
        """Split a search's own rows. With too few to do so there are no inner folds."""
        settings = self.settings
        count = settings.inner_folds or INNER_FOLDS
        if settings.time:  # latest first: they are the most like what will be scored
            masks = self._forward(within, count)[::-1]
            return tuple(Split(Rows.of(train), Rows.of(score)) for train, score in masks)
        seed = settings.seed if settings.inner_shuffle else None
        units = None if self.inner_units is None else self.inner_units[within]
        own = shuffled_folds(self.target, self.y[within], units, count, seed)
        if own is None:
            return ()
        folds = np.full(self.y.size, -1)
        folds[within] = own
        splits = []
        for fold in range(own.max() + 1):
            train = self.units.trainable(within & (folds != fold), folds == fold)
            if self.target.can_score(self.y[train]):
                splits.append(Split(Rows.of(train), Rows.of(folds == fold)))
        return tuple(splits)

    def _own_fold(self, repeat: int, number: int, train: Mask, score: Mask) -> Fold:
        train = self.units.trainable(train, score)
        if not self.target.can_score(self.y[train]):
            raise DataError(
                "The same rows are copied into so many groups that, without copies of the scored "
                f"rows, only {self.target.too_little} is left to train on. Remove the copies, "
                "or use --drop in place of --group to keep only the copies together. If new "
                "groups will hold them too, use --copies split."
            )
        return Fold(repeat, number, Rows.of(train), Rows.of(score), self._inner(train))

    def _reuses(self, folds: Ints) -> bool:
        settings = self.settings
        is_declared = settings.inner_folds is not None or not settings.inner_shuffle
        is_whole = self.units.straddling is None
        return bool(folds.max() + 1 >= FEWEST_TO_REUSE and is_whole and not is_declared)

    def _reusing_fold(self, repeat: int, number: int, folds: Ints, fold: int) -> Fold:
        train, score = folds != fold, folds == fold
        if not self._reuses(folds):
            return self._own_fold(repeat, number, train, score)
        # Neighbours first: then a ring of K fits gives every search its first two inner folds.
        count = folds.max() + 1
        steps = sorted(range(1, count), key=lambda step: min(step, count - step))
        inner = tuple(_pair(folds, fold, (fold + step) % count) for step in steps)
        return Fold(repeat, number, Rows.of(train), Rows.of(score), inner)

    def _final(self, folds: Ints) -> Fold:
        count = folds.max() + 1
        if not self._reuses(folds):
            inner = self._inner(self.everything)
        elif self.settings.exhaustive:
            inner = tuple(Split(Rows.of(folds != n), Rows.of(folds == n)) for n in range(count))
        else:  # the ring scores every row once, on fits that the outer searches have made already
            inner = tuple(_pair(folds, (fold - 1) % count, fold) for fold in range(count))
        return Fold(None, None, Rows.of(self.everything), None, inner)

    def _note_shortages(self, outer: list[Fold]) -> None:
        scored = [self.y[fold.score.index] for fold in outer if fold.score]
        self.notes += self.target.notes_on_folds(scored)
        if any(not fold.inner for fold in outer):
            self.notes.append(
                "Some folds have too few rows of a label to tune on, and use a first candidate."
            )

    def _note_uneven_folds(self, outer: list[Fold]) -> None:
        units, sizes = self.units.together, [len(fold.score) for fold in outer if fold.score]
        if self.is_dealt and units is not None and max(sizes) > UNEVEN * min(sizes):
            self.notes.append(
                f"Folds have {min(sizes):,} to {max(sizes):,} rows, as up to "
                f"{np.bincount(units).max():,} rows must stay together."
            )

    def _note_uneven_mixes(self, outer: list[Fold]) -> None:
        if not self.is_dealt or self.units.together is None:
            return
        strata = self.target.strata(self.y)
        scored = [strata[fold.score.index] for fold in outer if fold.score]
        counts = np.array([np.bincount(each, minlength=strata.max() + 1) for each in scored])
        if not is_balanced(counts.astype(float), standard_errors=2, tolerance=UNEVEN_MIX):
            self.notes.append(
                "As related rows must stay together, the folds differ in their mix of the target. "
                "That tends to make scores worse, and the baseline's most."
            )

    def _note_copies(self, outer: list[Fold]) -> None:
        copies = self.dataset.copies
        if copies is None:
            return
        if not self.is_dealt:
            self._note_shared_copies(outer, copies)
        elif self.units.straddling is None:
            self.notes.append(
                f"{repeats(copies):,} rows are copies; each stays in the fold of its original "
                "(--copies split overrides)."
            )
        else:
            unused = max(self.y.size - len(f.train) - len(f.score) for f in outer if f.score)
            self.notes.append(
                f"{repeats(copies):,} rows are copies, some in another group than their original. "
                f"No fold trains on a copy of a row that it scores, which leaves out up to "
                f"{unused:,} rows (--copies split overrides)."
            )

    def _note_shared_copies(self, outer: list[Fold], copies: Ints) -> None:
        shared = sum(
            np.isin(copies[fold.score.index], copies[fold.train.index]).sum()
            for fold in outer
            if fold.score
        )
        if shared:
            self.notes.append(f"In these folds, {shared:,} scored rows have a copy in training.")


def _pair(folds: Ints, left_out: int, scored: int) -> Split:
    train = (folds != left_out) & (folds != scored)
    return Split(Rows.of(train), Rows.of(folds == scored), twin=Rows.of(folds == left_out))
