"""The calls that make a classifier of a recipe's model."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import FixedThresholdClassifier

from harness.base.arrays import Floats, Ints, Matrix
from harness.base.calls import Call, Node, call, local
from harness.portable.models import Guess, LabelEncoded, Rebalanced, Recalibrated
from harness.tasks.classification.target import Target

STRUCTURE = (
    *(DummyClassifier, FixedThresholdClassifier, VotingClassifier),
    *(Guess, LabelEncoded, Rebalanced, Recalibrated),
)
FREQUENCIES = call(DummyClassifier, strategy="prior")


class Finishing(Protocol):
    """The parts of a recipe that only a classifier has."""

    @property
    def integer_labels(self) -> bool: ...
    @property
    def rebalance(self) -> Call | None: ...
    @property
    def calibration(self) -> Mapping[str, float] | None: ...
    @property
    def threshold(self) -> float | None: ...


def rebalancing(step: Call) -> Call:
    """A stage's step on rows, as the wrapper that applies it."""
    return step if step["call"] == call(Rebalanced)["call"] else call(Rebalanced, sampler=step)


def sweep_inputs(
    rebalancer: Rebalanced | None, X: Matrix, y: Ints
) -> tuple[Matrix, Ints, dict[str, Any], Callable[[Floats], Floats]]:
    """What a bare model is fitted on, and a function that makes its outputs the recipe's."""
    codes = np.unique(y, return_inverse=True)[1]
    if rebalancer is None:
        return X, codes, {}, np.asarray
    return *rebalancer.balance(X, codes), rebalancer.correct


def finished_model(model: Node, recipe: Finishing) -> Node:
    """A pipeline's last step."""
    if recipe.rebalance:
        model = local("rebalanced", {**recipe.rebalance, "args": [model]})
    elif recipe.integer_labels:
        model = call(LabelEncoded, model)
    if recipe.calibration:
        model = local("calibrated", call(Recalibrated, model, **recipe.calibration))
    return model


def finished_pipeline(pipeline: Call, recipe: Finishing, target: Target) -> Call:
    if recipe.threshold is None or target.positive is None:
        return pipeline
    return call(
        FixedThresholdClassifier,
        local("pipeline", pipeline),
        threshold=recipe.threshold,
        pos_label=target.classes[target.positive],
        response_method="predict_proba",
    )


def average(named_pipelines: Node, weights: Sequence[float]) -> Call:
    return call(VotingClassifier, named_pipelines, voting="soft", weights=weights)
