"""What a classifier's recipe learns from predictions: its calibration and its threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.dummy import DummyClassifier

from harness.base.arrays import Floats, Ints
from harness.base.calls import call
from harness.portable.models import Guess
from harness.tasks.classification.calibration import are_too_flat, calibrated, stretched
from harness.tasks.classification.measures import Counts, Probabilities
from harness.tasks.classification.objective import ClassObjective
from harness.tasks.estimators import Wrappings
from harness.tasks.finisher import Finish, Finisher, InnerFit
from harness.tasks.objective import TIE, Evidence, first_best
from harness.tasks.truth import Truth

FREQUENCIES = call(DummyClassifier, strategy="prior")
GUESSED_SHARES = np.linspace(0, 1, 101)
GUESSES = 8  # a random guess must beat the constant rules every time, or it may be luck


@dataclass(frozen=True)
class ClassFinisher(Finisher):
    objective: ClassObjective

    def needs_calibration(self, recipe: Wrappings) -> bool:
        """No formula undoes rebalancing for every model: one that fits closely ignores it."""
        return self.objective.calibrate or recipe.rebalance is not None or recipe.margins

    def needs_predictions(self, recipe: Wrappings) -> bool:
        return self.objective.tunes_threshold or self.needs_calibration(recipe)

    def from_predictions(
        self, recipe: Wrappings, truth: Truth, proba: Floats
    ) -> tuple[Finish, Floats]:
        if recipe.as_given and self.objective.leaves_decisions:
            return Finish(own_decisions=True), proba
        if not self.needs_calibration(recipe):
            return self.of_blend(truth, proba), proba
        calibration, proba = calibrated(truth, proba, recipe.rebalance is not None)
        return self.of_blend(truth, proba) | {"calibration": calibration}, proba

    def are_flattened(self, truth: Truth, proba: Floats) -> bool:
        """Under a threshold that the user fixed, the search has judged them as they are."""
        return self.objective.threshold is None and are_too_flat(truth, proba)

    def sharpened(
        self, truth: Truth, proba: Floats, splits: Sequence[InnerFit], rows: int
    ) -> tuple[Finish, Floats]:
        calibration, proba = stretched(truth, proba, splits, rows)
        return self.of_blend(truth, proba) | {"calibration": calibration}, proba

    def of_blend(self, truth: Truth, proba: Floats) -> Finish:
        """A blend's members are calibrated already, if at all."""
        return Finish(threshold=self.objective.settled_threshold(truth, proba))

    def from_evidence(
        self, recipe: Wrappings, evidence: Sequence[Evidence], candidate: int
    ) -> Finish:
        if recipe.as_given and self.objective.leaves_decisions:
            return Finish(own_decisions=True)
        return Finish(threshold=self.objective.rough_threshold(evidence, candidate))

    def from_options(self) -> Finish:
        return Finish(threshold=self.objective.threshold)

    def of_baseline(self, truth: Truth, seed: int) -> Finish:
        """The class frequencies for a metric of probabilities.

        For one of labels it is a single class or, as under macro F1, a guess at random.
        """
        objective, positive = self.objective, self.objective.target.positive
        if objective.metric.needs is Probabilities:
            return Finish(model=FREQUENCIES)
        if objective.metric.needs is not Counts:
            return self._best_of_simple_rules(truth, seed)
        counts = np.bincount(truth.y, truth.weights, objective.target.width)
        frequencies, only = counts / counts.sum(), np.eye(counts.size)
        rules = [only[frequencies.argmax()], frequencies]
        if positive is not None:
            shares = [0, 1, *GUESSED_SHARES, min((objective.min_recall or 0) + 1e-9, 1)]
            rules[1:1] = [s * only[positive] + (1 - s) * only[1 - positive] for s in shares]
        merits = objective.merit(np.array([np.outer(frequencies, rule) for rule in rules]))
        # Under mcc every rule is worth 0, where a tie cannot be judged as a share of the value.
        best = first_best(np.where(np.abs(merits) < TIE, 0, merits))
        if best == 0:
            return Finish(model=FREQUENCIES)
        if positive is None:
            return Finish(model=call(Guess, random_state=seed))
        if rules[best][positive] in (0, 1):
            return Finish(model=FREQUENCIES, threshold=1 - float(rules[best][positive]))
        return Finish(model=call(Guess, shares=rules[best].tolist(), random_state=seed))

    def _best_of_simple_rules(self, truth: Truth, seed: int) -> Finish:
        """A user's metric has no expected value to work out, so the rules are tried."""
        objective, present = self.objective, np.unique(truth.y)
        if objective.min_recall is not None:
            return Finish(model=FREQUENCIES, threshold=0.0)

        def merit(called: Ints) -> float:
            score = objective.score(truth, objective.target.ideal_outputs(called))
            return float(np.nan_to_num(objective.sign * score, nan=-np.inf))

        constants = np.array([merit(np.full(len(truth), label)) for label in present])
        random = np.random.default_rng(seed)
        if all(merit(random.permutation(truth.y)) > constants.max() for _ in range(GUESSES)):
            return Finish(model=call(Guess, random_state=seed))
        shares = np.eye(present.size)[first_best(constants)]
        return Finish(model=call(Guess, shares=shares.tolist()))
