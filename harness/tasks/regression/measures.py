"""How each regression metric is computed, for many candidates at once."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from harness.base.arrays import Floats
from harness.config.options import TaskName
from harness.tasks.truth import Truth


@dataclass(frozen=True)
class Values:
    """What a metric of quantities needs. `predicted` has the shape (..., rows)."""

    task: ClassVar[TaskName] = "regression"

    truth: Truth
    predicted: Floats

    @property
    def candidates(self) -> tuple[int, ...]:
        return self.predicted.shape[:-1]

    @property
    def errors(self) -> Floats:
        return np.asarray(self.predicted - self.truth.y)


def rmse(given: Values) -> Floats:
    return np.sqrt(given.truth.mean(np.square(given.errors)))


def mae(given: Values) -> Floats:
    return given.truth.mean(np.abs(given.errors))


def r2(given: Values) -> Floats:
    """NaN for rows of one value, where it has no meaning."""
    truth = given.truth
    variance = truth.mean(np.square(truth.y - truth.mean(truth.y)))
    return 1 - truth.mean(np.square(given.errors)) / (variance if np.ptp(truth.y) else np.nan)
