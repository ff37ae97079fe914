"""What a sweep is given, and the two sweeps that suit many estimators."""

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, wraps
from typing import Any, Protocol

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator

from harness.base.arrays import Floats, Matrix, Ys
from harness.portable.given import with_params
from harness.portable.models import from_margins

type Grid = list[dict[str, Any]]
type Answers = Iterator[list[Floats]]

ROUNDS = {"n_estimators", "max_iter"}


class Memo(Protocol):
    def __call__[T](self, key: object, make: Callable[[], T], /) -> T: ...


def forgetful[T](_: object, make: Callable[[], T], /) -> T:
    return make()


@dataclass(frozen=True)
class SweepData:
    """Training features, `y`, and features to score.

    `y` is floats for regression, and otherwise classes numbered from 0 without gaps.

    `memo(key, make)` keeps `make()` for later fits on the same features.
    """

    X: Matrix
    y: Ys
    scored: list[Matrix]
    fit_options: dict[str, Floats] = field(default_factory=dict)
    memo: Memo = forgetful
    before_fit: Callable[[], None] = lambda: None

    @property
    def classes(self) -> int:
        """0 for regression."""
        return 0 if self.y.dtype.kind == "f" else int(self.y.max()) + 1

    def fit(self, model: BaseEstimator) -> BaseEstimator:
        """Each such fit has the whole timeout to itself."""
        self.before_fit()
        return model.fit(self.X, self.y, **self.fit_options)

    def predict(self, model: BaseEstimator) -> list[Floats]:
        if self.y.dtype.kind == "f":
            return [np.reshape(model.predict(X), (X.shape[0], -1)) for X in self.scored]
        if hasattr(model, "predict_proba") or not hasattr(model, "decision_function"):
            return [model.predict_proba(X) for X in self.scored]
        return [from_margins(model.decision_function(X)) for X in self.scored]


type SweepFunction = Callable[[BaseEstimator, Grid, SweepData], Answers]


def refit(model: BaseEstimator, grid: Grid, data: SweepData) -> Answers:
    """Fit afresh for each setting, sharing only the preprocessing."""
    for setting in grid:
        yield data.predict(data.fit(with_params(model, **setting)))


def warm_path(model: BaseEstimator, grid: Grid, data: SweepData) -> Answers:
    """Start each fit from the last one's solution, where that leads to the same model."""
    if not _can_go_on(model.get_params(deep=False), grid):
        yield from refit(model, grid, data)
        return
    for setting in grid:
        model.set_params(warm_start=True, **setting)
        is_checked = setting is not grid[0] and setting.keys() <= ROUNDS
        with config_context(skip_parameter_validation=is_checked):  # or each member is, anew
            data.fit(model)
        yield data.predict(model)


def _can_go_on(params: Mapping[str, Any], grid: Grid) -> bool:
    stops_itself = params.get("early_stopping", params.get("n_iter_no_change"))
    if "warm_start" not in params or stops_itself:
        return False
    varying = _varying(params, grid)
    if "max_depth" not in params:
        return not varying & ROUNDS  # a solver would take that many further steps
    # An ensemble keeps the members that it has, and can only add more.
    counts = [[setting.get(name, params[name]) for setting in grid] for name in varying & ROUNDS]
    return varying <= ROUNDS and all(each == sorted(each) for each in counts)


def _is_same(value: object, other: object) -> bool:
    return value is other or repr(value) == repr(other)


def _varying(params: Mapping[str, Any], grid: Grid) -> set[str]:
    """The parameters that are not the same throughout the grid."""
    points = [{**params, **setting} for setting in grid]
    names = {name for setting in grid for name in setting}
    return {n for n in names if not all(_is_same(p.get(n), points[0].get(n)) for p in points)}


@cache
def _defaults(kind: Callable[[], BaseEstimator]) -> dict[str, Any]:
    return dict(kind().get_params(deep=False))


@dataclass(frozen=True)
class Honours:
    """Decorates a sweep with what it is known to get right; anything else is refitted.

    That is: these very classes, with only the `swept` parameters varying, and every parameter at
    its default unless it is `swept` or `free`, or has one of the values in `only`.
    """

    classes: tuple[str, ...]
    swept: tuple[str, ...]
    free: tuple[str, ...] = ()
    only: Mapping[str, Container[object]] = field(default_factory=dict)

    def __call__(self, sweep: SweepFunction) -> SweepFunction:
        @wraps(sweep)
        def checked(model: BaseEstimator, grid: Grid, data: SweepData) -> Answers:
            if not self.covers(model, grid):
                return refit(model, grid, data)
            return sweep(model.set_params(**grid[0]), grid, data)

        return checked

    def covers(self, model: BaseEstimator, grid: Grid) -> bool:
        kind: Callable[[], BaseEstimator] = type(model)
        if f"{kind.__module__.partition('.')[0]}.{kind.__name__}" not in self.classes:
            return False
        params = model.get_params(deep=False)
        settings = [pair for each in (params, *grid) for pair in each.items()]
        return _varying(params, grid) <= set(self.swept) and all(
            self._allows(name, value, _defaults(kind)) for name, value in settings
        )

    def _allows(self, name: str, value: object, defaults: Mapping[str, Any]) -> bool:
        if name in self.only:
            return value in self.only[name]
        if name in self.swept or name in self.free:
            return True
        return name in defaults and _is_same(value, defaults[name])
