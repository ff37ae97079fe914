"""Each family's predictions for rows that it was neither tuned nor trained on."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness.base.arrays import Floats, Ints
from harness.store.scored import ScoredFold
from harness.store.stored import StoredRun
from harness.tasks.classification import measures
from harness.tasks.classification.objective import ClassObjective
from harness.tasks.classification.target import Classes
from harness.tasks.truth import Truth


def objective_of(run: StoredRun) -> ClassObjective:
    assert isinstance(run.objective, ClassObjective)
    return run.objective


@dataclass(frozen=True)
class HeldOut:
    """The first repeat's folds together, in which a row is scored once."""

    target: Classes
    rows: Ints
    y: Ints
    predicted: Ints
    proba: Floats

    @classmethod
    def of(cls, run: StoredRun, folds: list[ScoredFold], family: str) -> "HeldOut":
        parts, target = [], objective_of(run).target
        for fold in (each for each in folds if each.repeat == 0):
            proba = fold.outputs[family]
            threshold = json.loads(run.fold_recipe(family, fold.fold)).get("threshold")
            parts.append((fold.rows, fold.truth.y, target.decide(proba, threshold), proba))
        return cls(target, *map(np.concatenate, zip(*parts, strict=True)))

    @cached_property
    def confusion(self) -> Ints:
        return measures.confusion(Truth(self.y), self.predicted, self.target.width).astype(int)
