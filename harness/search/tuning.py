"""One family on one fold: choose a recipe on the inner folds, then score it once."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from harness.base.blame import FamilyFault
from harness.base.digest import seed_from
from harness.data.splits.rows import Fold, Split
from harness.evaluate.request import Evaluation, Fit, Outcome
from harness.fidelity import LARGE_ROWS
from harness.recipe.recipe import Recipe
from harness.search import racing
from harness.search.engine import Job, together
from harness.search.experiment import Experiment
from harness.search.products import Failure, InnerPredictions, Pick, Trial, Tuned
from harness.search.sampler import Proposal, Sampler
from harness.search.shortcuts import SearchForm, exact_form, search_form
from harness.space.traversal import NotApplicable
from harness.tasks.finisher import InnerFit
from harness.tasks.objective import rounding

log = logging.getLogger(__name__)

SAMPLE_FROM_ROWS = LARGE_ROWS
SAMPLE_ROWS = 5_000
SAMPLE_SHARE = 25
# A tuning with no success gives up when its failures reach this many points.
GIVE_UP_POINTS = 9
ERROR_POINTS, CRASH_POINTS, TIMEOUT_POINTS = 1, 3, 9


class Tuning:
    """Nothing that it asks for or computes touches the fold's scored rows, but in `scored`."""

    def __init__(self, experiment: Experiment, family: str, number: int) -> None:
        self.experiment, self.objective = experiment, experiment.objective
        self.fold: Fold = experiment.plan.folds[number]
        self.space = experiment.space(family, number)
        self.truth, self.finisher = experiment.context.truth, experiment.finisher
        is_large = self.space.facts.rows > SAMPLE_FROM_ROWS and not self.space.is_exhaustive
        self.sample = max(SAMPLE_ROWS, len(self.truth) // SAMPLE_SHARE) if is_large else None
        self.racing_splits = racing.telling_folds(experiment, self.fold, self.sample)
        self.settling_splits = self.racing_splits
        if is_large:  # then two folds score thousands of rows
            self.settling_splits = self.fold.inner[: racing.FIRST_FOLDS]
        elif self.objective.tunes_threshold:  # which takes more rows to find than a winner does
            self.settling_splits = self.fold.inner
        self.trials: list[Trial] = []
        self.best: Trial | None = None
        self.race: tuple[Trial, Sequence[Split]] | None = None  # the latest, with its inner folds
        self.sampler: Sampler | None = None  # while trials are proposed

    def __str__(self) -> str:
        fold = self.fold
        where = "final" if fold.fold is None else f"repeat {fold.repeat} fold {fold.fold}"
        return f"{self.space.name}, {where}"

    @property
    def faults(self) -> list[Outcome]:
        return [trial.fault for trial in self.trials if trial.fault]

    def run(self, budget: int, on_trial: Callable[[], None]) -> Job[Tuned]:
        try:
            self.space.require_applicable()
            pick = yield from self._choose(budget, on_trial)
        except NotApplicable as error:
            return Tuned(Failure(str(error), status="skipped"), self.trials)
        except FamilyFault as fault:
            log.info("%s failed: %s", self, fault.traceback or fault.reason)
            return Tuned(Failure(fault.reason, fault.traceback), self.trials)
        if not self.fold.score:
            return Tuned(pick, self.trials, self.best)
        if pick.recipe.as_given or not self.experiment.settings.untuned:
            return Tuned((yield from self.scored(pick)), self.trials, self.best)
        scored, untuned = yield from together(self.scored(pick), self.untuned())
        return Tuned(scored, self.trials, self.best, untuned)

    def _choose(self, budget: int, on_trial: Callable[[], None]) -> Job[Pick]:
        if not self.fold.inner:
            return self._without_inner_folds(self.space.opening.at(0))
        best = yield from self._search(budget, on_trial)
        if self.sample:
            best = yield from self._at_full_size(best)
        pick = yield from self.settle(best)
        for trial in self.trials:
            if trial is self.best:
                trial.recipe = pick.recipe
            elif trial.state != "failed":
                trial.recipe = yield from self._roughly_finished(trial)
        return pick

    def _without_inner_folds(self, recipe: Recipe) -> Pick:
        if recipe.rebalance:
            raise NotApplicable("a class has too few rows to correct for rebalancing")
        return Pick(replace(recipe, **self.finisher.from_options()))

    def _search(self, budget: int, on_trial: Callable[[], None]) -> Job[Trial]:
        seed = seed_from(self.space.seed, self.fold.repeat, self.fold.fold)
        self.sampler = sampler = Sampler(self.space, seed, self.experiment.sampler)
        while len(self.trials) < budget and not self._has_given_up():
            proposal = sampler.ask(self.best.at_its_best if self.best else None)
            if proposal is None:
                break
            trial = self.trial_of(proposal)
            rival = None if self.space.is_exhaustive else self.best
            yield from self._race(trial, rival, self.racing_splits)
            sampler.tell(proposal, trial.estimate, 0 if trial.fault else trial.position)
            if self._take_in(trial, self.best):
                self.best = trial
            on_trial()
        self.sampler = None
        if self.best is None:
            _require_success(sorted(self.faults, key=_points, reverse=True))  # the gravest first
        assert self.best
        return self.best

    def trial_of(self, proposal: Proposal) -> Trial:
        form = search_form(proposal.candidate, self.space, self.sample)
        return Trial(proposal.candidate, proposal.source, form)

    def _has_given_up(self) -> bool:
        return self.best is None and sum(map(_points, self.faults)) >= GIVE_UP_POINTS

    def _take_in(self, trial: Trial, best: Trial | None) -> bool:
        """Record a trial, and say whether it beats the best."""
        detail = trial.fault.traceback or trial.fault.error if trial.fault else trial.estimate
        params = trial.candidate.recipe.params
        log.debug("%s, trial %d %s: %s %s", self, len(self.trials), trial.state, params, detail)
        self.trials.append(trial)
        to_beat = best.value + rounding(best.value) if best else -np.inf
        return trial.state == "complete" and trial.value > to_beat

    def _race(self, trial: Trial, rival: Trial | None, inner: Sequence[Split]) -> Job[None]:
        """Score a trial fold by fold, and drop it once it fails or trails its rival."""
        self.race = trial, inner
        for reached in racing.checkpoints(len(inner), self._is_shared(trial), rival is not None):
            outcomes = yield self.on_inner_folds(trial, inner[len(trial.evidence) : reached])
            trial.cpu_seconds += sum(outcome.cpu_seconds for outcome in outcomes)
            if fault := next((outcome for outcome in outcomes if outcome.error), None):
                trial.state, trial.fault = "failed", fault
                return
            trial.evidence += [outcome.evidence for outcome in outcomes]
            trial.curve = self.objective.values(trial.evidence)
            lead = racing.shortfall(trial, rival, len(inner), self.objective) if rival else None
            if rival and lead is not None:
                trial.state, trial.estimate = "pruned", rival.value + lead
                return
        trial.estimate = trial.value

    def on_inner_folds(self, trial: Trial, splits: Sequence[Split]) -> list[Evaluation]:
        if not self._is_shared(trial) or self.might_hang(trial):
            splits = [replace(split, twin=None) for split in splits]
        return self._evaluations(trial.form, splits)

    def _is_shared(self, trial: Trial) -> bool:
        return trial.source == "opening" or self.space.is_exhaustive

    def might_hang(self, trial: Trial) -> bool:
        """A shared fit that overruns is tried again alone, so an unproven family starts alone."""
        return self.space.family.pace is None and not self.trials and not trial.evidence

    def _at_full_size(self, best: Trial) -> Job[Trial]:
        """Score the samples' winner on all rows, and race it with the family's large models."""
        leader = Trial(best.candidate, best.source, best.form.at_full_size())
        outcomes = yield self._evaluations(leader.form, self.settling_splits)
        _require_success(outcomes)
        leader.evidence = [each.evidence for each in outcomes]
        leader.curve = self.objective.values(leader.evidence)
        raced = [leader.candidate.recipe]
        for changes in self.space.openings.at_full_size():
            candidate = self.space.at({**leader.at_its_best.picks, **changes})
            if candidate.recipe in raced:
                continue
            raced.append(candidate.recipe)
            trial = Trial(candidate, "opening", search_form(candidate, self.space, None))
            yield from self._race(trial, leader, self.settling_splits)
            if self._take_in(trial, leader):
                self.best = leader = trial
        return leader

    def settle(self, best: Trial) -> Job[Pick]:
        """The winner's recipe and finish, for which a rough model's predictions will not do."""
        form, position = best.form, best.position
        recipe = best.candidate.at(position)
        # A sweep's predictions are not stored, so a resumed run would refit all of its values.
        is_cheaper_alone = form.refits_each_value and not (self.sample or form.is_rough)
        if is_cheaper_alone or (form.is_rough and self.finisher.needs_predictions(recipe)):
            form, position = exact_form(recipe, self.space), 0
        pick = yield from self._finished(recipe, form, position, self.settling_splits)
        if not self._has_flattened(best, pick):
            return pick
        if form.is_rough:
            form = exact_form(recipe, self.space)
            pick = yield from self._finished(recipe, form, 0, self.settling_splits)
        return self._sharpened(pick)

    def _has_flattened(self, best: Trial, pick: Pick) -> bool:
        """Where there was nothing to choose, the model is the one that the user asked for."""
        had_a_choice = len(self.trials) > 1 or len(best.candidate.grid) > 1
        if not (had_a_choice and pick.inner) or pick.recipe.calibration or pick.recipe.as_given:
            return False
        return self.finisher.are_flattened(self.truth[pick.inner.rows], pick.inner.outputs)

    def _sharpened(self, pick: Pick) -> Pick:
        inner = pick.inner
        assert inner
        fits = [InnerFit(self.truth.y[s.train.index], len(s.score)) for s in self.settling_splits]
        finish, outputs = self.finisher.sharpened(
            self.truth[inner.rows], inner.outputs.astype(float), fits, len(self.fold.train)
        )
        inner = replace(inner, outputs=self.objective.target.compact(outputs))
        return Pick(replace(pick.recipe, **finish), inner)

    def _finished(
        self, recipe: Recipe, form: SearchForm, position: int, splits: Sequence[Split]
    ) -> Job[Pick]:
        """The recipe, with what it learns from one candidate's predictions on the inner folds."""
        outcomes = yield self._evaluations(form, splits, keep=position)
        _require_success(outcomes)
        sample = form.shortcut.sample if form.shortcut else None
        scored = [self.experiment.context.sample(split.score, sample) for split in splits]
        rows = np.concatenate([each.index for each in scored])
        outputs = np.concatenate([each.outputs for each in outcomes]).astype(float)
        value = float(self.objective.values([each.evidence for each in outcomes])[position])
        finish, outputs = self.finisher.from_predictions(recipe, self.truth[rows], outputs)
        inner = InnerPredictions(rows, self.objective.target.compact(outputs), value)
        return Pick(replace(recipe, **finish), inner)

    def _roughly_finished(self, trial: Trial) -> Job[Recipe]:
        """A losing trial's recipe. Those of the last tuning can be exported, so get calibrated."""
        recipe, position = trial.candidate.at(trial.position), trial.position
        is_exportable = self.fold is self.experiment.plan.folds[-1]
        if is_exportable and self.finisher.needs_calibration(recipe):
            splits = self.fold.inner[: len(trial.evidence)]
            return (yield from self._finished(recipe, trial.form, position, splits)).recipe
        return replace(recipe, **self.finisher.from_evidence(recipe, trial.evidence, position))

    def untuned(self) -> Job[Pick | Failure]:
        """The library's defaults, finished like the winner, so that the gap is the search's own."""
        try:
            recipe = self.space.untuned()
            if self.fold.inner and self.finisher.needs_predictions(recipe):
                form = exact_form(recipe, self.space)
                pick = yield from self._finished(recipe, form, 0, self.settling_splits)
            else:
                pick = Pick(replace(recipe, **self.finisher.from_options()))
        except FamilyFault as fault:
            return Failure(fault.reason, fault.traceback)
        pick = yield from self.scored(pick)
        return pick.failure or pick

    def scored(self, pick: Pick) -> Job[Pick]:
        assert self.fold.score
        split, ordinary = Split(self.fold.train, self.fold.score), SearchForm(pick.recipe, None)
        (outcome,) = yield self._evaluations(ordinary, [split], keep=0)
        return replace(pick, scored=outcome)

    def _evaluations(
        self, form: SearchForm, splits: Sequence[Split], keep: int | None = None
    ) -> list[Evaluation]:
        salt = self.experiment.salt(form.recipe)
        return [
            Evaluation(Fit(form.recipe, s.train, salt, form.shortcut), s.score, keep, s.twin)
            for s in splits
        ]


def _points(fault: Outcome) -> int:
    if fault.is_timeout:
        return TIMEOUT_POINTS
    return CRASH_POINTS if fault.is_fatal else ERROR_POINTS


def _require_success(outcomes: Sequence[Outcome]) -> None:
    for outcome in outcomes:
        if outcome.error:
            raise FamilyFault(outcome.error, outcome.traceback)
