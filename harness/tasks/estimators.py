"""The calls that make a whole estimator of a recipe's model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import pandas as pd

from harness.base.arrays import Floats, Matrix, Ys
from harness.base.calls import Call, Constructor, Node
from harness.tasks.target import Target

CLASS_WEIGHTS = r"(^|_|\.)class_weights?$"  # a parameter's name


class Wrappings(Protocol):
    """The parts of a recipe that go around its model. Each task reads its own."""

    @property
    def integer_labels(self) -> bool: ...
    @property
    def as_given(self) -> bool: ...
    @property
    def has_own_labels(self) -> bool: ...
    @property
    def own_decisions(self) -> bool: ...
    @property
    def margins(self) -> bool: ...
    @property
    def flipped(self) -> bool: ...
    @property
    def rebalance(self) -> Call | None: ...
    @property
    def rescale(self) -> Call | None: ...
    @property
    def calibration(self) -> Mapping[str, float] | None: ...
    @property
    def threshold(self) -> float | None: ...


class BareFit(NamedTuple):
    """What a model is fitted on without its wrappers, and what makes its outputs the recipe's."""

    X: Matrix
    y: Ys
    options: dict[str, Floats]
    restored: Callable[[Floats], Floats]


@dataclass(frozen=True)
class Estimators(ABC):
    target: Target

    structure: ClassVar[tuple[Constructor, ...]]  # all that its calls name
    slot: ClassVar[str]  # of the stages that only this task has

    def with_labels(self, model: Call) -> Call:
        """With labels in its settings as the data has them, since a study's keys are text."""
        return model

    def weighs_by_label(self, model: Any) -> bool:
        """Whether an unfitted model's settings give each label a weight."""
        return False

    @abstractmethod
    def wrappings(self, step: Call | None, model: object, is_one_sided: bool) -> dict[str, Any]:
        """Fields of a recipe, from its step in the task's `slot` and its unfitted model.

        A model `is_one_sided` if the study has given it a setting that speaks of class 1.
        """

    @abstractmethod
    def finished_model(self, model: Node, recipe: Wrappings) -> Node:
        """A pipeline's last step."""

    def delivered(self, model: Node, recipe: Wrappings) -> Node:
        """That step with what turns its outputs into answers, which no fit depends on."""
        return model

    def member(self, model: Node, recipe: Wrappings) -> Node:
        """That step inside an `average`."""
        return model

    def fitted_on(self, y: Ys, recipe: Wrappings) -> Ys:
        """What that step learns from in an evaluation."""
        return y

    @abstractmethod
    def average(self, named_pipelines: Node, weights: Sequence[float]) -> Call: ...

    @abstractmethod
    def bare_fit(
        self,
        recipe: Wrappings,
        build: Callable[[Node], Any],
        X: Matrix,
        y: Ys,
        options: dict[str, Floats],
    ) -> BareFit: ...

    @abstractmethod
    def promises(self, model: Any, table: pd.DataFrame) -> Iterator[tuple[object, str]]:
        """For each promise of a fitted pipeline: whether it holds, and what to say if not."""

    @property
    @abstractmethod
    def reading(self) -> tuple[Constructor, dict[str, Node]]:
        """For a script: the function that reads the target's column, and its arguments."""

    @property
    @abstractmethod
    def answering(self) -> tuple[str, ...]:
        """For a script: the lines that make the frame `answers` from `fitted` and `table`."""
