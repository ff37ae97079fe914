"""The calls that make a regressor of a recipe's model, and the baseline."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import VotingRegressor

from harness.base.arrays import Floats, Matrix, Ys
from harness.base.blame import FamilyFault
from harness.base.calls import Call, Constructor, Node, call, local
from harness.portable.targets import as_amounts
from harness.tasks.estimators import BareFit, Estimators, Wrappings
from harness.tasks.finisher import Finish, Finisher
from harness.tasks.objective import first_best
from harness.tasks.regression.target import Quantity
from harness.tasks.truth import Truth

QUANTILES = np.arange(21) / 20


@dataclass(frozen=True)
class Regressors(Estimators):
    target: Quantity

    structure: ClassVar[tuple[Constructor, ...]] = (
        *(DummyRegressor, TransformedTargetRegressor, VotingRegressor),
    )
    slot: ClassVar[str] = "target"

    def wrappings(self, step: Call | None, model: object, is_one_sided: bool) -> dict[str, Any]:
        return {"rescale": step}

    def finished_model(self, model: Node, recipe: Wrappings) -> Node:
        if recipe.rescale is None:
            return model
        around = call(
            TransformedTargetRegressor, model, transformer=recipe.rescale, check_inverse=False
        )
        return local("rescaled", around)

    def average(self, named_pipelines: Node, weights: Sequence[float]) -> Call:
        return call(VotingRegressor, named_pipelines, weights=weights)

    def bare_fit(
        self,
        recipe: Wrappings,
        build: Callable[[Node], Any],
        X: Matrix,
        y: Ys,
        options: dict[str, Floats],
    ) -> BareFit:
        if recipe.rescale is None:
            return BareFit(X, y, options, lambda outputs: np.asarray(outputs, dtype=float))
        scale = build(recipe.rescale)
        return BareFit(X, scale.fit_transform(y[:, None])[:, 0], options, scale.inverse_transform)

    def promises(self, model: Any, table: pd.DataFrame) -> Iterator[tuple[object, str]]:
        yield np.shape(model.predict(table)) == (len(table),), "predictions have a wrong shape"

    @property
    def reading(self) -> tuple[Constructor, dict[str, Node]]:
        return as_amounts, {} if self.target.decimal == "." else {"decimal": self.target.decimal}

    @property
    def answering(self) -> tuple[str, ...]:
        return ('answers = pd.DataFrame({"predicted": fitted.predict(table)}, table.index)',)


class QuantityFinisher(Finisher):
    def of_baseline(self, truth: Truth, seed: int) -> Finish:
        """The mean, or whichever quantile the metric likes better."""
        quantiles = np.quantile(truth.y, QUANTILES, method="inverted_cdf", weights=truth.weights)
        merits = [self._merit(truth, float(truth.mean(truth.y)))]
        for quantile in quantiles:
            try:
                merits.append(self._merit(truth, quantile))
            except FamilyFault:  # a user's metric need not take them all: a deviance takes no zero
                merits.append(-np.inf)
        if (best := first_best(np.array(merits))) == 0:
            return Finish(model=call(DummyRegressor, strategy="mean"))
        share = float(QUANTILES[best - 1])
        return Finish(model=call(DummyRegressor, strategy="quantile", quantile=share))

    def _merit(self, truth: Truth, constant: float) -> float:
        outputs = np.full((len(truth), 1), constant)
        return self.objective.sign * float(self.objective.score(truth, outputs))
