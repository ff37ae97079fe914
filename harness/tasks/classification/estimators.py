"""The calls that make a classifier of a recipe's model."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import FixedThresholdClassifier

from harness.base.calls import Call, Node, call, local
from harness.portable.models import LabelEncoded, Rebalanced, Recalibrated
from harness.tasks.classification.target import Target

STRUCTURE = (
    *(DummyClassifier, FixedThresholdClassifier, VotingClassifier),
    *(LabelEncoded, Rebalanced, Recalibrated),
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
