"""What a search for a regressor maximises."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from harness.base.arrays import Floats
from harness.config.options import CLASS_OPTIONS, Settings
from harness.errors import SettingsError
from harness.tasks.metric import AnyMetric
from harness.tasks.objective import Objective
from harness.tasks.regression import measures
from harness.tasks.regression.measures import Values
from harness.tasks.regression.target import Quantity
from harness.tasks.truth import Truth


@dataclass(frozen=True)
class QuantityObjective(Objective):
    smallest_gains: ClassVar[Floats] = np.array([1e-3, 1e-3])  # as shares of RMSE and of MAE

    @classmethod
    def of(cls, settings: Settings, target: Quantity, metric: AnyMetric) -> Self:
        for name in CLASS_OPTIONS:
            if getattr(settings, name) != Settings.model_fields[name].default:
                raise SettingsError(
                    f"--{name.replace('_', '-')} is for classes, but {target.column!r} is a "
                    "quantity. Remove it, or give --task classification."
                )
        return cls(metric, target)

    def score(
        self,
        truth: Truth,
        outputs: Floats,
        threshold: float | None = None,
        metric: AnyMetric | None = None,
    ) -> Floats:
        return (metric or self.metric).compute(Values(truth, outputs[..., 0]))

    def progress(self, truth: Truth, outputs: Floats) -> Floats:
        given = Values(truth, outputs[:, 0])
        errors: Floats = np.array([measures.rmse(given), measures.mae(given)])
        return -np.log(errors + np.finfo(float).tiny)
