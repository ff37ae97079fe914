"""Guess what a tuning will ask for, so that idle workers can fit it beforehand.

The tuning learns of no such fit unless it asks for it, so a wrong guess changes nothing.
"""

from collections.abc import Iterator
from contextlib import suppress

from harness.base.blame import FamilyFault
from harness.errors import SettingsError
from harness.evaluate.request import Evaluation
from harness.search.products import Pick, Trial
from harness.search.racing import FIRST_FOLDS
from harness.search.tuning import Tuning

TRIALS_AHEAD = 4


def foresee(tuning: Tuning, budget: int) -> Iterator[Evaluation]:
    """The likeliest first, supposing that the best trial so far stays the best."""
    # A guess that hangs or crashes would hold a worker, or cost it its fitter.
    if tuning.faults or not tuning.race:
        return
    trial, inner = tuning.race
    if tuning.might_hang(trial):
        return
    with suppress(FamilyFault, SettingsError):  # which the tuning meets itself, if it gets there
        if trial not in tuning.trials:
            yield from tuning.on_inner_folds(trial, inner[len(trial.evidence) :])
        turns = budget - len({trial, *tuning.trials})
        upcoming = _upcoming(tuning, tuning.best or trial, min(turns, TRIALS_AHEAD))
        for each in upcoming:
            yield from tuning.on_inner_folds(each, inner[:FIRST_FOLDS])
        if tuning.fold.score and tuning.experiment.settings.untuned:
            yield from next(tuning.untuned(), [])
        if tuning.best and not upcoming:
            yield from _if_it_wins(tuning, tuning.best)
        for each in upcoming:
            yield from tuning.on_inner_folds(each, inner[FIRST_FOLDS:])


def _upcoming(tuning: Tuning, best: Trial, turns: int) -> list[Trial]:
    if tuning.sampler is None:
        return []
    candidate = best.at_its_best if best.evidence else best.candidate
    return [tuning.trial_of(each) for each in tuning.sampler.foresee(candidate, turns)]


def _if_it_wins(tuning: Tuning, best: Trial) -> Iterator[Evaluation]:
    if best.form.shortcut and best.form.shortcut.sample:  # its values are chosen again on all rows
        return
    recipe = best.candidate.at(best.position)
    if tuning.fold.score and not tuning.finisher.needs_calibration(recipe):
        yield from next(tuning.scored(Pick(recipe)))
    yield from next(tuning.settle(best))
