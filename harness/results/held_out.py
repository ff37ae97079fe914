"""A model's predictions and scores on rows that it was not trained on."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from harness.base.arrays import Floats
from harness.data.dataset import Dataset
from harness.data.labelled import notes_on_overlap, truth_of
from harness.errors import DataError, RunError
from harness.stats.estimates import Estimate
from harness.stats.inflation import Inflation
from harness.stats.jackknife import Jackknife
from harness.store import runs
from harness.store.scored import scored_folds
from harness.store.stored import StoredRun
from harness.tasks.metrics import METRICS, reported
from harness.tasks.truth import Truth


def out_of_fold(run: StoredRun, family: str) -> pd.DataFrame:
    answers = pd.concat(
        run.target.answers(fold.outputs[family], fold.thresholds[family]).set_axis(fold.rows)
        for fold in scored_folds(run)
        if fold.repeat == 0
    ).sort_index()
    if identifiers := run.origin.schema.names("identifier"):
        with suppress(RunError):  # without the data, there are only the predictions
            carried = run.origin.dataset.table.loc[answers.index, identifiers]
            answers = pd.concat([carried, answers], axis=1)
    index = runs.read_index(run.folder)
    return answers if index is None else answers.set_axis(index[answers.index])


@dataclass(frozen=True)
class Scored:
    """A model's outputs on a labelled table."""

    run: StoredRun
    dataset: Dataset
    outputs: Floats
    threshold: float | None

    @cached_property
    def _truth(self) -> Truth:
        return truth_of(self.dataset, self.run.metric.columns)

    @cached_property
    def scores(self) -> pd.Series:
        objective, own = self.run.objective, self.run.metric
        others = [METRICS[name] for name in reported(own.task) if name != own.name]
        return pd.Series(
            {
                metric.name: float(
                    objective.score(self._truth, self.outputs, self.threshold, metric)
                )
                for metric in (own, *others)
            }
        )

    @property
    def interval(self) -> tuple[float, float]:
        """For this very model, so with no allowance for the luck of its training."""
        group, table = self.run.settings.group, self.dataset.table
        units = pd.factorize(table[group], use_na_sentinel=False)[0] if group in table else None
        times = np.arange(len(table)) if self.run.settings.time else None
        jackknife = Jackknife(self.run.objective, self._truth, 1, units, times)
        record = {"repeat": 0, "score": self.scores.iloc[0]}
        folds = pd.DataFrame([record | jackknife.luck(self.outputs, self.threshold)])
        estimate = replace(Estimate.of(folds), inflation=Inflation(of_rows=1))
        return estimate.interval(self.run.metric.bounds)

    @property
    def notes(self) -> list[str]:
        """Whether the model has trained on these rows, where the training data is at hand."""
        origin = self.run.origin
        try:
            rows = origin.dataset.table.iloc[origin.delivered_rows()]
            return notes_on_overlap(
                Dataset(rows, origin.schema), self.dataset, origin.settings.group
            )
        except RunError:
            return []
        except DataError as error:
            return [str(error)]
