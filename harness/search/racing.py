"""Compare a trial with the best so far, fold by fold."""

import numpy as np

from harness.base.arrays import Ints
from harness.data.splits.rows import Fold, Split
from harness.search.experiment import Experiment
from harness.search.products import Trial
from harness.tasks.objective import Objective, rounding
from harness.tasks.truth import effective_size

FIRST_FOLDS = 2  # of each tuning; between them, the fewest fits that serve every tuning
TELLING_ROWS = 2_500


def telling_folds(experiment: Experiment, fold: Fold, sample: int | None) -> tuple[Split, ...]:
    """The inner folds to compare trials on: the first two, if more would hardly change a choice.

    Inner folds that a tuning deals for itself were asked for or are few, and those of the final
    one cost nothing more, so these are all used.
    """
    first = fold.inner[:FIRST_FOLDS]
    if experiment.settings.exhaustive or not (fold.score and first and first[0].twin):
        return fold.inner
    rows = np.concatenate([experiment.context.sample(each.score, sample).index for each in first])
    return first if _worth_in_rows(rows, experiment, fold) >= TELLING_ROWS else fold.inner


def _worth_in_rows(rows: Ints, experiment: Experiment, fold: Fold) -> float:
    """As how many independent, equal rows they count, by Kish's effective sample size.

    A rare stratum, or a few large or heavy units, set a score's noise.
    """
    train, truth = fold.train.index, experiment.context.truth
    strata = experiment.objective.target.strata(truth.y[train])
    counts = np.bincount(strata[np.isin(train, rows)], minlength=strata.max() + 1)
    worth = counts.size**2 / (1 / counts.clip(1)).sum()
    units = experiment.plan.inner_units
    own = np.arange(rows.size) if units is None else units[rows]
    masses = np.bincount(own, truth[rows].weights).astype(float)
    return float(worth * effective_size(masses) / rows.size)


def checkpoints(folds: int, is_shared: bool, has_rival: bool) -> list[int]:
    """After how many inner folds a trial is looked at. Without a rival, only to see that it runs.

    Other tunings try the same openings, and two folds each is what shares every fit.
    """
    if not has_rival:
        early = [1]
    elif is_shared:
        early = [FIRST_FOLDS]
    else:
        early = [1, FIRST_FOLDS]
    return [*(count for count in early if count < folds), folds]


def shortfall(trial: Trial, best: Trial, folds: int, objective: Objective) -> float | None:
    """The trial's mean lead on the folds that it has reached, if that is too small to go on.

    At the end it must lead by more than its standard error: on small data, the highest of a few
    noisy values is worse on average than a sound first candidate.
    """
    reached = len(trial.evidence)
    own = objective.by_fold(trial.evidence)[:, trial.position]
    leads = own - objective.by_fold(best.evidence[:reached])[:, best.position]
    is_at_end = reached == folds > 1
    doubt = leads.std(ddof=1) / reached**0.5 if is_at_end else 0
    return float(leads.mean()) if leads.mean() <= doubt + rounding(best.value) else None
