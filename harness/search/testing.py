"""Score each final recipe on a test set. The search is over before any worker sees its rows."""

from dataclasses import replace

import numpy as np

from harness.base.arrays import Floats
from harness.base.digest import digest
from harness.config.options import BASELINE
from harness.data.dataset import Dataset
from harness.data.labelled import truth_of
from harness.data.raw import raw_hash
from harness.data.splits.rows import Rows
from harness.evaluate.request import Context, Evaluation, Fit
from harness.recipe.recipe import Recipe
from harness.search.engine import Engine, Job
from harness.search.experiment import Experiment
from harness.search.products import Failure, FinishedSearch, Pick, first_failure
from harness.tasks.truth import Truth


class Testing:
    def __init__(self, experiment: Experiment, test: Dataset) -> None:
        self.experiment, self.objective = experiment, experiment.objective
        self.truth = truth_of(test, self.objective.metric.columns)
        own = experiment.context
        both = Truth.joined([own.truth, self.truth])
        self.context: Context = replace(own, truth=both, test=test.table.filter(own.table.columns))
        self.rows = Rows.of(np.arange(len(both)) >= len(own.truth))
        self.salt = digest(test.hash, raw_hash(test))

    def scores(self, search: FinishedSearch, engine: Engine) -> dict[str, float | Failure]:
        jobs = {
            name: self._score(by_fold[-1].pick.recipe)
            for name, by_fold in search.by_row.items()
            if not first_failure(by_fold) and isinstance(by_fold[-1].pick, Pick)
        }
        states = engine.run(jobs).items()
        return {name: state.product for name, state in states if state.product is not None}

    def _score(self, recipe: Recipe) -> Job[float | Failure]:
        outcomes = yield [Evaluation(self._fit(part), self.rows, keep=0) for part in recipe.parts]
        if failure := next(filter(None, map(Failure.of, outcomes)), None):
            return failure
        shares = [member["weight"] for member in recipe.members] or None
        outputs: Floats = np.average([each.outputs for each in outcomes], axis=0, weights=shares)
        return float(self.objective.score(self.truth, outputs, recipe.threshold))

    def _fit(self, recipe: Recipe) -> Fit:
        experiment = self.experiment
        code = "" if recipe.family == BASELINE else experiment.salt(recipe)
        return Fit(recipe, experiment.plan.folds[-1].train, code + self.salt)
