"""What a recipe learns from its own out-of-fold predictions."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from harness.base.arrays import Floats, Ys
from harness.base.calls import Call
from harness.tasks.estimators import Wrappings
from harness.tasks.objective import Evidence, Objective
from harness.tasks.truth import Truth


class Finish(TypedDict, total=False):
    """Changes to a recipe."""

    threshold: float | None
    calibration: dict[str, float]
    own_decisions: bool
    model: Call


class InnerFit(NamedTuple):
    """Where some consecutive out-of-fold outputs come from."""

    trained_on: Ys
    scored_rows: int


UNFINISHED = Finish(threshold=None)


@dataclass(frozen=True)
class Finisher(ABC):
    """Unless a task says otherwise, there is nothing to learn."""

    objective: Objective

    def needs_calibration(self, recipe: Wrappings) -> bool:
        return False

    def needs_predictions(self, recipe: Wrappings) -> bool:
        return False

    def from_predictions(
        self, recipe: Wrappings, truth: Truth, outputs: Floats
    ) -> tuple[Finish, Floats]:
        """The finish that out-of-fold outputs call for, and those outputs under it."""
        return Finish(), outputs

    def are_flattened(self, truth: Truth, outputs: Floats) -> bool:
        """Whether out-of-fold outputs keep too close to the baseline's, unseen by the metric."""
        return False

    def sharpened(
        self, truth: Truth, outputs: Floats, splits: Sequence[InnerFit], rows: int
    ) -> tuple[Finish, Floats]:
        """As `from_predictions`, for flattened outputs and a model that will train on `rows`."""
        return Finish(), outputs

    def of_blend(self, truth: Truth, outputs: Floats) -> Finish:
        return Finish()

    def from_evidence(
        self, recipe: Wrappings, evidence: Sequence[Evidence], candidate: int
    ) -> Finish:
        return Finish()

    def from_options(self) -> Finish:
        return Finish()

    @abstractmethod
    def of_baseline(self, truth: Truth, seed: int) -> Finish:
        """The best rule that ignores the features."""
