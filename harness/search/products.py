"""What the search makes: trials, a tuning's product, and the finished whole."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from harness.base.arrays import Floats, Ints
from harness.evaluate.request import Outcome
from harness.recipe.recipe import Recipe
from harness.search.sampler import Source
from harness.search.shortcuts import SearchForm
from harness.space.candidate import Candidate
from harness.tasks.objective import Evidence, first_best


@dataclass(frozen=True)
class Failure:
    """Why there is no score."""

    reason: str
    traceback: str | None = None
    status: Literal["failed", "skipped"] = "failed"

    @classmethod
    def of(cls, outcome: Outcome) -> Failure | None:
        return cls(outcome.error, outcome.traceback) if outcome.error else None


@dataclass(eq=False)
class Trial:
    """`curve` has the value of each swept candidate on the folds reached; higher is better.

    `estimate` is of its value on all folds, and `recipe` is its best point, finished.
    """

    candidate: Candidate
    source: Source
    form: SearchForm
    state: Literal["complete", "pruned", "failed"] = "complete"
    fault: Outcome | None = None
    evidence: list[Evidence] = field(default_factory=list)
    curve: Floats = field(default_factory=lambda: np.empty(0))
    cpu_seconds: float = 0.0
    estimate: float | None = None
    recipe: Recipe | None = None

    @property
    def position(self) -> int:
        return first_best(self.curve)

    @property
    def value(self) -> float:
        return float(self.curve[self.position])

    @property
    def at_its_best(self) -> Candidate:
        return self.candidate.with_picks_at(self.position)


@dataclass(frozen=True)
class InnerPredictions:
    """A recipe's outputs on some of a fold's training rows, out of fold, and its value there."""

    rows: Ints
    outputs: Floats
    value: float


@dataclass(frozen=True)
class Pick:
    """A recipe that was chosen inside a fold, and how it then did on that fold's scored rows."""

    recipe: Recipe
    inner: InnerPredictions | None = None
    scored: Outcome | None = None

    @property
    def failure(self) -> Failure | None:
        return Failure.of(self.scored) if self.scored else None


@dataclass(frozen=True)
class Tuned:
    """One row of the leaderboard on one fold: what was tried, and what was picked or why not."""

    pick: Pick | Failure
    trials: list[Trial] = field(default_factory=list)
    best: Trial | None = None
    untuned: Pick | Failure | None = None

    @property
    def settings(self) -> int:
        """How many were compared: a trial scores each of its swept values."""
        return sum(trial.curve.size for trial in self.trials)

    @property
    def failure(self) -> Failure | None:
        return self.pick.failure if isinstance(self.pick, Pick) else self.pick


@dataclass(frozen=True)
class FinishedSearch:
    """For each row of the leaderboard, what came of each of the plan's folds."""

    by_row: dict[str, list[Tuned]]
    cpu_seconds: dict[str, float]
    trials_reached: int


def first_failure(by_fold: list[Tuned]) -> Failure | None:
    return next((each.failure for each in by_fold if each.failure), None)
