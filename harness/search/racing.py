"""Compare a trial with the best so far, fold by fold."""

from harness.search.products import Trial
from harness.tasks.objective import Objective, rounding


def checkpoints(folds: int, is_shared: bool, has_rival: bool) -> list[int]:
    """After how many inner folds a trial is looked at. Without a rival, only to see that it runs.

    Other tunings try the same openings, and two folds each is what shares every fit.
    """
    if not has_rival:
        early = [1]
    elif is_shared:
        early = [2]
    else:
        early = [1, 2]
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
