"""Metrics that users bring: a function, or one of scikit-learn's scorers."""

import inspect
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal, NoReturn, Protocol, get_args

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ys
from harness.base.blame import family_code
from harness.base.deferred import parameters_of
from harness.errors import SettingsError, unknown
from harness.tasks.classification.measures import Decisions, Probabilities
from harness.tasks.regression.measures import Values
from harness.tasks.truth import Truth

Need = Literal["labels", "probabilities", "values"]
Given = Decisions | Probabilities | Values
NEEDS: dict[Need, type[Given]] = {
    "labels": Decisions,
    "probabilities": Probabilities,
    "values": Values,
}
MOST_REMEMBERED = 200_000


@dataclass(frozen=True)
class Metric:
    """A measure of your own: `function(actual, predicted)`, which returns a number.

    `needs` says what `predicted` holds: `labels`; `probabilities`, of the positive class or a
    column for each of more classes; or a regressor's `values`. With `columns`, a data frame of
    those columns of the scored rows is a third argument. Under `weight`, the function also gets
    `sample_weight`. `bounds` are the least and the most that it can be, for intervals.
    """

    function: Callable[..., float]
    needs: Need
    _: KW_ONLY
    lower_is_better: bool = False
    columns: Sequence[str] = ()
    bounds: tuple[float, float] = (-math.inf, math.inf)

    def __post_init__(self) -> None:
        if self.needs not in get_args(Need):
            raise SettingsError(unknown("`needs` of a metric", self.needs, get_args(Need)))
        if isinstance(self.columns, str):
            object.__setattr__(self, "columns", [self.columns])


class Source(Protocol):
    """Holds a `Metric` or a scorer, and can go to a worker."""

    def load(self) -> Any: ...


@dataclass
class Answers:
    """One candidate's predictions in the user's own terms, posing as the fitted model.

    `asked` records the methods that a scorer has called.
    """

    actual: Ys
    predicted: Ys | None
    proba: Floats | None = None
    classes_: Ys | None = None
    positive: int | None = None

    def __post_init__(self) -> None:
        self.asked: set[str] = set()

    def fit(self, X: object, y: object) -> None:
        raise TypeError("a metric may not fit the model")

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a scorer may call the model's predict and predict_proba, not {name}")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags("regressor" if self.proba is None else "classifier", TargetTags(required=True))

    def predict(self, X: pd.DataFrame) -> Ys:
        self.asked.add("predict")
        assert self.predicted is not None
        return np.asarray(self.predicted[X.index])

    @property
    def predict_proba(self) -> Callable[[pd.DataFrame], Floats]:
        if (proba := self.proba) is None:
            raise AttributeError("a regressor has no predict_proba")

        def predict_proba(X: pd.DataFrame) -> Floats:
            self.asked.add("predict_proba")
            return np.asarray(proba[X.index])

        return predict_proba


def judged(own: Any, answers: Answers, truth: Truth) -> float:
    """What a `Metric` or a scorer makes of one candidate."""
    rows = pd.DataFrame(index=range(len(truth))) if truth.columns is None else truth.columns
    rows = rows.reset_index(drop=True)
    weights = {} if truth.weights is None else {"sample_weight": truth.weights}
    with family_code(), warnings.catch_warnings(action="ignore"):
        if not isinstance(own, Metric):
            return float(own(answers, rows, answers.actual, **weights))
        predicted = answers.predicted
        if own.needs == "probabilities" and (proba := answers.proba) is not None:
            predicted = proba if answers.positive is None else proba[:, answers.positive]
        return float(
            own.function(answers.actual, predicted, *[rows][: len(own.columns)], **weights)
        )


def answers_in(given: Given) -> list[Answers]:
    """One for each candidate."""
    truth = given.truth
    if isinstance(given, Values):
        return [Answers(truth.y, each) for each in given.predicted.reshape(-1, len(truth))]
    target, classes = given.target, np.array(given.target.classes)
    probas = given.proba.reshape(-1, len(truth), target.width)
    called = given.predicted if isinstance(given, Decisions) else probas.argmax(axis=-1)
    return [
        Answers(classes[truth.y], classes[labels], proba, classes, target.positive)
        for labels, proba in zip(called.reshape(-1, len(truth)), probas, strict=True)
    ]


@dataclass(frozen=True)
class Judge:
    """Computes a user's metric, one candidate at a time.

    If it `reads_only_labels`, equal confusion matrices get equal values, which are remembered.
    """

    source: Source
    reads_only_labels: bool = False

    def __reduce__(self) -> tuple[object, ...]:
        return Judge, (self.source, self.reads_only_labels)

    @cached_property
    def _own(self) -> Any:
        return self.source.load()

    @cached_property
    def _remembered(self) -> dict[bytes, float]:
        return {}

    def __call__(self, given: Given) -> Floats:
        truth, own = given.truth, self._own
        if not (isinstance(given, Decisions) and self.reads_only_labels):
            values = [judged(own, each, truth) for each in answers_in(given)]
            return np.reshape(values, given.candidates)
        if len(self._remembered) > MOST_REMEMBERED:
            self._remembered.clear()
        keys = [each.tobytes() for each in given.matrices.reshape(-1, given.target.width**2)]
        if not all(key in self._remembered for key in keys):
            for key, answers in zip(keys, answers_in(given), strict=True):
                if key not in self._remembered:
                    self._remembered[key] = judged(own, answers, truth)
        return np.reshape([self._remembered[key] for key in keys], given.candidates)


def require_scorer(own: object) -> None:
    """A scorer takes a model, features and labels; a bare function is easily given for one."""
    if isinstance(own, Metric):
        return
    parameters = parameters_of(own) if callable(own) else []
    kinds = [each.kind for each in parameters]
    positional = [kind for kind in kinds if kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD]
    if len(positional) < 3 and inspect.Parameter.VAR_POSITIONAL not in kinds:
        name = getattr(own, "__name__", repr(own))
        raise SettingsError(
            f"{name} is not a scorer, which takes (estimator, X, y). For a function of actual and "
            f'predicted values, give make_scorer({name}) or harness.Metric({name}, needs="labels").'
        )
