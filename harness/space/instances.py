"""Families made from estimator objects, and families that are handed over in Python."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator

from harness.base.calls import GIVEN, Constructor, Node, call, encode, given_in
from harness.base.deferred import parameters_of
from harness.base.parcel import Parcel
from harness.errors import HarnessError, SettingsError
from harness.portable.given import with_params
from harness.recipe.registry import Registry
from harness.space.declarations import USUAL_STAGES, Family
from harness.space.nodes import SEED, Step


@dataclass(frozen=True, eq=False)
class Written:
    """An estimator as a recipe holds it: as calls to what is `named`, or else by `path`."""

    estimator: Any
    path: str
    node: Node
    named: tuple[Constructor, ...] = ()

    @classmethod
    def of(cls, estimator: Any, path: str) -> Written:
        """Calls stand for it only if they build its very equal."""
        named: list[Constructor] = []
        try:
            node = _as_calls(estimator, named)
            rebuilt = None if given_in(node) else Registry(named).build(node)
            is_equal = rebuilt is not None and joblib.hash(clone(rebuilt)) == joblib.hash(
                clone(estimator)
            )
        except HarnessError, TypeError, ValueError:
            is_equal = False
        if is_equal:
            return cls(estimator, path, node, tuple(named))
        return cls(estimator, path, {"ref": path})

    @property
    def words(self) -> set[str]:
        """The texts among its parameters, such as the names of columns."""
        return set(_texts_in(list(self.estimator.get_params().values())))

    @property
    def listed_words(self) -> set[str]:
        """Those that come in lists, as the names of columns do."""
        values = self.estimator.get_params().values()
        return set(_texts_in([each for each in values if not isinstance(each, str)]))

    @property
    def _parts(self) -> list[Any]:
        return [self.estimator, *self.estimator.get_params().values()]

    @property
    def is_fitted_in_part(self) -> bool:
        return any(isinstance(part, FrozenEstimator) for part in self._parts)

    @property
    def picks_by_position(self) -> bool:
        splitters = (part for part in self._parts if isinstance(part, ColumnTransformer))
        picks = (columns for each in splitters for _, _, columns in each.transformers)
        return any(not (callable(each) or any(_texts_in(_ends(each)))) for each in picks)

    @property
    def reads_texts(self) -> bool:
        """Whether it begins with a vectoriser, which takes one column and not a table."""
        first = self.estimator
        while hasattr(first, "named_steps") or hasattr(first, "estimator"):
            first = first.steps[0][1] if hasattr(first, "named_steps") else first.estimator
        return hasattr(first, "build_analyzer")


def _ends(columns: object) -> object:
    """A selection of columns as a list; an empty one counts as a name."""
    if isinstance(columns, slice):
        return [columns.start, columns.stop]
    return np.ravel(np.array(columns, dtype=object)).tolist() or ["none"]


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | pd.Index):
        for each in value:
            yield from _texts_in(each)


def _as_calls(value: Any, named: list[Constructor]) -> Node:
    if isinstance(value, list):
        return [_as_calls(each, named) for each in value]
    if isinstance(value, tuple):
        return {"tuple": [_as_calls(each, named) for each in value]}
    if isinstance(value, dict):
        return {"dict": [[encode(key), _as_calls(each, named)] for key, each in value.items()]}
    if isinstance(value, FrozenEstimator):
        raise TypeError("calls cannot give what a model has learned")
    if not is_estimator(value):
        node = encode(value)
        named += [value] if callable(value) else []
        return node
    named.append(type(value))
    defaults = {p.name: p.default for p in parameters_of(type(value))}
    params = value.get_params(deep=False).items()
    changed = {k: v for k, v in params if repr(v) != repr(defaults.get(k))}
    return call(type(value), **{key: _as_calls(each, named) for key, each in changed.items()})


def is_estimator(value: object) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def with_steps(family: Family, name: str) -> Family:
    """A family of an estimator object as one of Steps; any other as it is."""
    estimator: Any = family.estimator
    if not is_estimator(estimator):
        return family
    try:
        clone(estimator)
    except (RuntimeError, TypeError) as error:
        raise SettingsError(
            f"scikit-learn cannot copy the estimator of family {name!r}. {error}. If that is a "
            "list, a tuple may do."
        ) from error
    params = estimator.get_params()
    if unknown := [key for key in family.params if key not in params]:
        raise SettingsError(f"In family {name!r}, the estimator has no parameter {unknown[0]!r}.")
    unseeded = [k for k, v in params.items() if k.endswith("random_state") and v is None]
    seeds = {key: SEED for key in unseeded if key not in family.params}
    step = Step(with_params, estimator=Written.of(estimator, f"{GIVEN}{name}"), **seeds)
    has_pipeline = any(hasattr(part, "named_steps") for part in (estimator, *params.values()))
    family = replace(
        family,
        estimator=step,
        raw=has_pipeline if family.raw is None else family.raw,
        as_given=not family.params,
        only_for="regression" if is_regressor(estimator) else "classification",
    )
    return _barely_prepared(family, estimator) if family.as_given else family


def _barely_prepared(family: Family, estimator: Any) -> Family:
    """Only what it cannot run without, so that clean numbers reach it as they are."""
    if family.stages is not USUAL_STAGES or family.options:
        return family
    takes = estimator.__sklearn_tags__().input_tags
    options = {"impute": ["native" if takes.allow_nan else "median"], "encode": ["onehot"]}
    sparse = family.sparse or (takes.sparse and not takes.allow_nan)
    return replace(family, stages=list(options), options=options, sparse=sparse)


@dataclass(frozen=True)
class Inline:
    """A family that was handed over in Python, in the place of a declaration's file."""

    name: str
    parcel: Parcel
    key: str

    folder: ClassVar[str] = "models"
    is_builtin: ClassVar[bool] = False
    summary: ClassVar[str] = "Given in Python."

    @classmethod
    def of(cls, name: str, given: Any) -> Inline:
        if not isinstance(given, Family):
            _require_model(name, given)
            given = Family(given)
        what = f"The family {name!r}"
        key = f"{GIVEN}{name}:{Parcel(given, what).key}"
        return cls(name, Parcel(with_steps(given, name), what), key)

    def changed(self, family: Family) -> Inline:
        return replace(self, parcel=Parcel(family, self.parcel.what))

    def load(self) -> Any:
        return self.parcel.load()

    @property
    def packages(self) -> set[str]:
        return self.parcel.packages


def _require_model(name: str, given: Any) -> None:
    is_model = is_estimator(given) and hasattr(given, "__sklearn_tags__")
    if not (
        isinstance(given, type) or (is_model and (is_classifier(given) or is_regressor(given)))
    ):
        raise SettingsError(
            f"The family {name!r} needs a harness.Family, or a classifier or regressor as "
            "scikit-learn knows them, such as a class based on ClassifierMixin and BaseEstimator, "
            f"but got {type(given).__name__}."
        )
