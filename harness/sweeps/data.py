"""What a sweep is given, and the two sweeps that suit many estimators."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from sklearn.base import clone

Grid = list[dict[str, Any]]
Answers = Iterator[list[Any]]


@dataclass(frozen=True)
class SweepData:
    """Training features, labels numbered from 0 without gaps, and features to score.

    `memo(key, make)` keeps `make()` for later fits on the same features.
    """

    X: Any
    y: Any
    scored: list[Any]
    fit_options: dict[str, Any] = field(default_factory=dict)
    memo: Callable[[Any, Callable[[], Any]], Any] = lambda _, make: make()

    @property
    def classes(self) -> int:
        return int(self.y.max()) + 1

    def fit(self, model: Any) -> Any:
        return model.fit(self.X, self.y, **self.fit_options)

    def predict(self, model: Any) -> list[Any]:
        return [model.predict_proba(X) for X in self.scored]


def refit(model: Any, grid: Grid, data: SweepData) -> Answers:
    """Fit afresh for each setting, sharing only the preprocessing."""
    for setting in grid:
        yield data.predict(data.fit(clone(model).set_params(**setting)))


def warm_path(model: Any, grid: Grid, data: SweepData) -> Answers:
    """Start each fit from the last one's solution."""
    for setting in grid:
        yield data.predict(data.fit(model.set_params(warm_start=True, **setting)))
