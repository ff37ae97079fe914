"""One family on one fold: choose a recipe on the inner folds, then score it once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from harness.base.calls import path_of
from harness.base.digest import seed_from
from harness.config.options import Settings
from harness.data.splits.rows import Fold, Split
from harness.evaluate.request import Evaluation, Fit, Outcome, Shortcut
from harness.portable.models import recalibrate
from harness.recipe.recipe import Recipe
from harness.search.engine import FamilyFailed, Job
from harness.search.sampler import Sampler
from harness.space.declarations import Params
from harness.space.resolve import Candidate, Space
from harness.tasks.classification.calibration import fit_calibration
from harness.tasks.classification.objective import TIE, Objective, first_best

SAMPLE_FROM_ROWS = 12_000
SAMPLE_ROWS = 5_000
SAMPLE_SHARE = 25
SETTLING_FOLDS = 2  # on large data these score thousands of rows
# A study with no success gives up at this many points: one an error, three a crash or timeout.
GIVE_UP_POINTS = 9


@dataclass
class Trial:
    """`curve` has the value of each swept candidate on the folds reached; higher is better."""

    candidate: Candidate
    searched: Recipe
    shortcut: Shortcut | None
    state: str = "complete"
    reason: str | None = None
    is_fatal: bool = False
    evidence: list[Any] = field(default_factory=list)
    curve: Any = None
    cpu_seconds: float = 0.0
    estimate: float | None = None  # of its value on all folds, if it was dropped before them

    @property
    def position(self) -> int:
        return first_best(self.curve)

    @property
    def value(self) -> float:
        return float(self.curve[self.position])


@dataclass
class Result:
    """`inner` holds the chosen recipe's probabilities on the rows `inner_rows`, out of fold."""

    recipe: Recipe
    trials: list[Trial] = field(default_factory=list)
    best: Trial | None = None
    inner_rows: Any = None
    inner: Any = None
    inner_value: float = -np.inf
    scored: Outcome | None = None
    untuned: Outcome | None = None


class Study:
    """Nothing that it asks for or computes touches the fold's scored rows until `_score`."""

    def __init__(
        self, space: Space, fold: Fold, y: Any, objective: Objective, settings: Settings, salt: str
    ) -> None:
        self.space, self.fold, self.objective = space, fold, objective
        self.settings, self.salt = settings, salt
        self.y = y
        self.family = space.catalog.families[space.name]
        rows = space.facts.rows
        is_large = rows > SAMPLE_FROM_ROWS and not settings.exhaustive
        self.sample = max(SAMPLE_ROWS, y.size // SAMPLE_SHARE) if is_large else None
        self.best: Trial | None = None

    def run(self, budget: int, on_trial: Callable[[], None]) -> Job[Result]:
        if self.fold.inner:
            trials = yield from self._search(budget, on_trial)
            result = replace((yield from self._settle()), trials=trials, best=self.best)
        else:
            first = self.space.at(self.space.changes_to_try()[0])
            result = Result(replace(first.at(0), threshold=self.objective.threshold))
        if self.fold.score:
            yield from self._score(result)
        return result

    def _search(self, budget: int, on_trial: Callable[[], None]) -> Job[list[Trial]]:
        seed = seed_from(self.space.seed, self.fold.repeat, self.fold.fold)
        sampler = Sampler(self.space, seed, self.settings.exhaustive)
        trials: list[Trial] = []
        while len(trials) < budget and (
            candidate := sampler.ask(self.best.candidate if self.best else None)
        ):
            trial = Trial(candidate, *self._search_form(candidate))
            trial.estimate = yield from self._race(trial, sampler.is_opening)
            sampler.tell(candidate, trial.estimate)
            trials.append(trial)
            on_trial()
            if trial.state == "complete" and not (
                self.best and trial.value <= self.best.value + TIE
            ):
                self.best = trial
            if not self.best and sum(1 + 2 * t.is_fatal for t in trials) >= GIVE_UP_POINTS:
                break
        if not self.best:
            raise FamilyFailed(str(trials[0].reason))
        return trials

    def _search_form(self, candidate: Candidate) -> tuple[Recipe, Shortcut | None]:
        if self.settings.exhaustive:
            return replace(candidate.recipe, params={}), None
        return search_form(candidate, self.family.cheap, self.sample)

    def _evaluations(
        self,
        recipe: Recipe,
        shortcut: Shortcut | None,
        splits: Sequence[Split],
        keep: int | None = None,
    ) -> list[Evaluation]:
        return [
            Evaluation(Fit(recipe, s.train, self.salt, shortcut), s.score, keep, s.twin)
            for s in splits
        ]

    def _race(self, trial: Trial, is_opening: bool) -> Job[float | None]:
        """Score a trial fold by fold, dropping it once it trails the best on those same folds.

        At the end it must lead by more than its standard error: on small data, the highest of a
        few noisy values is worse on average than a sound first candidate.
        """
        inner, best = self.fold.inner, self.best
        # Other studies try the same openings, and two folds each is what shares every fit.
        checks = [] if self.settings.exhaustive or not best else [2] if is_opening else [1, 2]
        inner = inner if is_opening else tuple(replace(split, twin=None) for split in inner)
        for reached in (*(check for check in checks if check < len(inner)), len(inner)):
            splits = inner[len(trial.evidence) : reached]
            outcomes = yield self._evaluations(trial.searched, trial.shortcut, splits)
            trial.cpu_seconds += sum(outcome.cpu_seconds for outcome in outcomes)
            if failed := next((outcome for outcome in outcomes if outcome.error), None):
                trial.state, trial.reason, trial.is_fatal = "failed", failed.error, failed.is_fatal
                return None
            trial.evidence += [outcome.evidence for outcome in outcomes]
            trial.curve = self.objective.values(trial.evidence)
            if best and not self.settings.exhaustive:
                leads = self._by_fold(trial, reached) - self._by_fold(best, reached)
                doubt = leads.std(ddof=1) / reached**0.5 if reached == len(inner) > 1 else 0
                if leads.mean() <= doubt + TIE:
                    trial.state = "pruned"
                    return float(best.value + leads.mean())
        return trial.value

    def _by_fold(self, trial: Trial, reached: int) -> Any:
        return self.objective.by_fold(trial.evidence[:reached])[:, trial.position]

    def _settle(self) -> Job[Result]:
        """Fix what the search left rough: swept values at full size, calibration, the threshold."""
        assert self.best
        best, objective = self.best, self.objective
        splits = self.fold.inner[:SETTLING_FOLDS] if self.sample else self.fold.inner
        shortcut = best.shortcut and replace(best.shortcut, sample=None)
        position = best.position
        if self.sample:
            outcomes = _required((yield self._evaluations(best.searched, shortcut, splits)))
            position = first_best(objective.values([outcome.evidence for outcome in outcomes]))
        recipe = best.candidate.at(position)
        searched, keep = best.searched, position
        if (objective.tunes_threshold or self.settings.calibrate) and self.family.cheap:
            searched, shortcut, keep = recipe, shortcut and Shortcut([{}]), 0  # at full fidelity
        outcomes = _required((yield self._evaluations(searched, shortcut, splits, keep=keep)))
        rows = np.concatenate([split.score.index for split in splits])
        proba = np.concatenate([outcome.outputs for outcome in outcomes]).astype(float)
        value = float(objective.values([outcome.evidence for outcome in outcomes])[keep])
        y = self.y[rows]
        if self.settings.calibrate:
            calibration = fit_calibration(y, proba)
            recipe, proba = (
                replace(recipe, calibration=calibration),
                recalibrate(proba, **calibration),
            )
        recipe = replace(recipe, threshold=objective.settled_threshold(y, proba))
        return Result(recipe, inner_rows=rows, inner=proba.astype(np.float32), inner_value=value)

    def _score(self, result: Result) -> Job[None]:
        assert self.fold.score
        split = [Split(self.fold.train, self.fold.score)]
        recipes = [result.recipe, *([self.space.untuned()] if self.settings.untuned else [])]
        scored, *untuned = yield [self._evaluations(r, None, split, keep=0)[0] for r in recipes]
        result.scored = _required([scored])[0]
        result.untuned = next((outcome for outcome in untuned if not outcome.error), None)


def search_form(
    candidate: Candidate, cheap: Callable[[Params], Params] | None, sample: int | None
) -> tuple[Recipe, Shortcut]:
    """The one rough fit that answers for all of a candidate's swept values."""
    recipe = replace(candidate.recipe, params={})
    grid = [
        dict(each, **(cheap(recipe.estimator["params"] | each) if cheap else {}))
        for each in candidate.grid
    ]
    swept = list(candidate.sweeps.values())
    vias = {sweep.via for sweep in swept}
    via = vias.pop() if len(vias) == 1 else None
    patience = swept[0].patience if len(swept) == 1 else 0
    return recipe.with_model(grid[0]), Shortcut(
        grid, path_of(via) if via else None, patience, sample
    )


def _required(outcomes: list[Outcome]) -> list[Outcome]:
    for outcome in outcomes:
        if outcome.error:
            raise FamilyFailed(outcome.error)
    return outcomes
