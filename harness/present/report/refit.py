"""One family's recipe for the last outer fold, fitted again to see what it relies on."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from harness.base.arrays import Floats, Ints
from harness.data.labelled import truth_of
from harness.recipe.recipe import Recipe
from harness.store.stored import StoredRun

MOST_ROWS = 2000
SHUFFLES = 3
BATCH_CELLS, BATCH_ROWS = 15_000_000, 20_000


def some(rows: Ints, strata: Ints, most: int = MOST_ROWS) -> Ints:
    """Up to `most` of the rows, always the same, in proportion and with one of every stratum."""
    if rows.size <= most:
        return rows
    order = np.lexsort((np.random.default_rng(0).random(rows.size), strata))
    spread = np.linspace(0, rows.size - 1, most).astype(int)
    firsts = np.unique(strata[order], return_index=True)[1]
    chosen: Ints = pd.unique(np.append(firsts, spread))[:most]
    return np.sort(rows[order[chosen]])


class Refit:
    """`scored` are rows that the recipe was neither tuned nor trained on."""

    def __init__(self, run: StoredRun, family: str) -> None:
        self.origin = run.origin
        self.dataset, self.schema = self.origin.dataset, self.origin.schema
        (repeat, fold), split = list(self.origin.outer_splits.items())[-1]
        self.recipe = Recipe.loads(run.fold_recipe(family, fold, repeat))
        self.train = split.train.index
        self.scored = self.sample(split.score.index)
        self.is_raw = any(part.entry for part in self.recipe.parts)
        rows = self.dataset.table.iloc[self.scored].drop(columns=self.schema.target.column)
        inputs = rows if self.is_raw else rows[self.schema.inputs]
        self.table = inputs.reset_index(drop=True).copy()  # which joins columns of one type
        self.truth = truth_of(self.dataset, run.metric.columns)[self.scored]
        self.y = self.truth.y

    def sample(self, rows: Ints, most: int = MOST_ROWS) -> Ints:
        return some(rows, self.schema.target.strata(self.dataset.y[rows]), most)

    @cached_property
    def _fitted(self) -> BaseEstimator:
        return self.origin.fit(self.recipe, self.train)

    def outputs(self, table: pd.DataFrame) -> Floats:
        return self.schema.target.outputs(self._fitted, table, self.dataset.y[self.train])

    def losses(self, columns: Sequence[str]) -> pd.Series:
        """How much worse the score is when each column is shuffled among the scored rows."""
        random, intact = np.random.default_rng(0), self._merits(self.table)[0]
        # A call to a pipeline costs something for every column, so each call shuffles several.
        fitting = min(BATCH_CELLS // self.table.size, BATCH_ROWS // self.y.size) // SHUFFLES
        step = max(1, fitting)
        batches = [columns[start : start + step] for start in range(0, len(columns), step)]
        merits = np.concatenate([self._merits(self._shuffled(each, random)) for each in batches])
        return pd.Series(intact - merits.reshape(-1, SHUFFLES).mean(axis=1), columns)

    def _shuffled(self, columns: Sequence[str], random: np.random.Generator) -> pd.DataFrame:
        """Copies of the table, one below another: a few for each column, with it shuffled."""
        in_order = np.tile(np.arange(self.y.size), (len(columns), SHUFFLES, 1))
        copies = self.table.take(in_order.ravel()).reset_index(drop=True)
        for number, name in enumerate(columns):
            order = in_order.copy()
            order[number] = random.permuted(order[number], axis=1)
            copies[name] = self.table[name].take(order.ravel()).array
        return copies

    def _merits(self, copies: pd.DataFrame) -> Floats:
        outputs, objective = self.outputs(copies), self.origin.objective
        by_copy = outputs.reshape(-1, self.y.size, outputs.shape[-1])
        return objective.sign * objective.score(self.truth, by_copy, self.recipe.threshold)
