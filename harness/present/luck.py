"""Each fold's score with its jackknife: as stored or, for format 1, from the predictions."""

from functools import lru_cache

import numpy as np
import pandas as pd

from harness.base.arrays import Ints
from harness.stats.jackknife import Jackknife, as_jackknife
from harness.store.scored import KEYS, ScoredFold, scored_folds
from harness.store.stored import StoredRun


@lru_cache(maxsize=4)
def fold_luck(run: StoredRun) -> pd.DataFrame:
    if "jackknife" in run.folds and run.folds["jackknife"].notna().all():
        return run.folds
    scored = scored_folds(run)
    records = []
    for fold in scored:
        count = sum(other.repeat == fold.repeat for other in scored)
        times = fold.rows if run.settings.time else None
        units = known_units(run, fold)
        jackknife = Jackknife(run.objective, fold.truth, count, units, times, seed=fold.fold)
        for family, outputs in fold.outputs.items():
            luck = jackknife.luck(outputs, fold.thresholds[family])
            if is_bootstrapped(run):
                luck["jackknife"] = _from_bootstrap(run, family)
            records.append({"family": family, "repeat": fold.repeat, "fold": fold.fold, **luck})
    return run.folds[[*KEYS, "score"]].merge(pd.DataFrame(records), on=KEYS)


def keeps_rows_together(run: StoredRun) -> bool:
    """Whether the folds kept groups, copies or other related rows together."""
    if run.metadata["format_version"] > 1:
        return bool(run.splits["unit"].notna().any())
    notes = run.metadata["notes"]
    return bool(run.settings.group) or any("rows are copies" in note for note in notes)


def known_units(run: StoredRun, fold: ScoredFold) -> Ints | None:
    """Numbers that related rows share. Where a run does not say, a whole fold may be related."""
    whole_fold = np.zeros(fold.rows.size, dtype=int)
    if run.settings.time and not _is_in_time_order(run):
        return whole_fold
    if not keeps_rows_together(run):
        return None
    if run.metadata["format_version"] > 1:
        splits = run.splits[run.splits["repeat"] == fold.repeat]
        return np.asarray(splits.set_index("row")["unit"].loc[fold.rows], dtype=int)
    if run.settings.group:
        return whole_fold
    # Every model gives copies the same outputs.
    fingerprints = np.sum(list(fold.outputs.values()), axis=0) @ np.arange(run.target.width)
    return np.asarray(pd.factorize(fingerprints.round(9))[0])


def _is_in_time_order(run: StoredRun) -> bool:
    """Whether a row's position can stand for its time, which a run does not keep."""
    folds = run.splits.sort_values("row")["fold"]
    return bool(folds.is_monotonic_increasing or folds.is_monotonic_decreasing)


def is_bootstrapped(run: StoredRun) -> bool:
    """A hold-out run of format 1 kept no groups, but it kept a bootstrap of them."""
    is_grouped_hold_out = bool(run.settings.split_column and run.settings.group)
    return is_grouped_hold_out and run.metadata["format_version"] == 1


def _from_bootstrap(run: StoredRun, family: str) -> list[float]:
    return as_jackknife(run.row(family)["resampled"], len(run.folds["groups"].iloc[0]))
