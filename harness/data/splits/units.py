"""Which rows stay in one fold."""

from dataclasses import dataclass

import numpy as np

from harness.base.arrays import Floats, Ints, Mask
from harness.data.copies import joined
from harness.data.dataset import Dataset
from harness.data.splits.assign import unit_shares


@dataclass(frozen=True)
class Units:
    """Rows with one number in `together` share a fold.

    Copies can chain groups into a unit too large for any fold. Then the groups alone decide the
    folds, and no model trains on a row whose copy, by `straddling`, it is scored on.
    """

    together: Ints | None
    straddling: Ints | None = None

    @classmethod
    def of(cls, dataset: Dataset, folds: int) -> Units:
        groups = dataset.stretches if dataset.groups is None else dataset.groups
        copies = dataset.copies
        if groups is None or copies is None:
            return cls(copies if groups is None else groups)
        strata, both = dataset.schema.target.strata(dataset.y), joined(groups, copies)
        unavoidable = np.maximum(_largest(strata, groups), _largest(strata, copies))
        if (_largest(strata, both) <= unavoidable.clip(0.5 / folds) + 1e-9).all():
            return cls(both)
        return cls(groups, copies)

    def trainable(self, train: Mask, score: Mask) -> Mask:
        if self.straddling is None:
            return train
        return train & ~np.isin(self.straddling, self.straddling[score])


def _largest(strata: Ints, units: Ints) -> Floats:
    """The most that one unit holds of each stratum, and of all rows."""
    return np.asarray(unit_shares(strata, units).max(axis=0).toarray().ravel())
