"""Run a recipe's preprocessing: the same scikit-learn pipeline that its script builds.

For a search fit each step is wrapped in `Remembered`, so that recipes which begin alike share that
work. A block's first step then fetches its own rows, as slicing a frame takes longer than many
fits. An ordinary fit has no wrapper.
"""

import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self, cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from harness.base.arrays import Ints, Matrix
from harness.base.blame import family_code, own_code
from harness.base.calls import Call, Node, call
from harness.base.digest import digest
from harness.data.splits.rows import Rows
from harness.evaluate.cache import Cache
from harness.evaluate.request import Context
from harness.recipe.recipe import Block, Recipe, features_call

type Transform = Callable[[Matrix, Rows], Matrix]
UNCHANGED = call(FunctionTransformer)

# The rows that this thread is transforming, since a pipeline gives its steps only their values.
_rows_in_hand: ContextVar[Rows] = ContextVar("rows_in_hand")


@dataclass(frozen=True)
class Features:
    """The matrices of a fit, which are the caller's to change, and the time to make them."""

    key: str
    train: Matrix
    scored: list[Matrix]
    fit_seconds: float
    transform_seconds: float


class Remembered(BaseEstimator):
    """Stands in for a step, and fits it once for each input."""

    def __init__(
        self,
        key: str,
        fit_step: Callable[[Matrix], tuple[Matrix, Transform]],
        cache: Cache,
    ) -> None:
        self.key, self.fit_step, self.cache = key, fit_step, cache

    def __sklearn_clone__(self) -> Self:
        return self

    def fit(self, X: Matrix, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Matrix, y: object = None) -> Matrix:
        with own_code():
            made, self.transform_ = self.cache.get(self.key, lambda: self.fit_step(X))
            return made

    def transform(self, X: Matrix) -> Matrix:
        rows = _rows_in_hand.get()
        with own_code():
            return self.cache.get(self.key + rows.key, lambda: self.transform_(X, rows))


def _timed[T](make: Callable[[], T]) -> tuple[T, float]:
    start = time.thread_time()
    return make(), time.thread_time() - start


def _private(X: Matrix) -> Matrix:
    """A copy, which a step may change. Steps check an array much faster than a frame."""
    return np.array(X, order="C") if isinstance(X, pd.DataFrame) else deepcopy(X)


def _shared_strings(table: pd.DataFrame) -> Matrix:
    """With one Python string a level, instead of one a cell."""
    cells = np.empty(table.shape, dtype=object)
    for position, name in enumerate(table):
        codes, levels = pd.factorize(table[name])
        cells[:, position] = levels.to_numpy(dtype=object)[codes]
    return cells


def _given(X: Matrix, _: Rows) -> Matrix:
    return _private(X)


def _taken(cells: Matrix, _: Matrix, rows: Rows) -> Matrix:
    return cells.take(rows.index, axis=0)


class Preprocessor:
    def __init__(self, context: Context, cache: Cache) -> None:
        self.context, self.cache = context, cache

    @cached_property
    def _cells(self) -> dict[tuple[str, str], Matrix]:
        """All rows of each block, by its slot and its text column."""
        schema = self.context.schema
        table, blocks = schema.prepare(self.context.table), schema.blocks
        return {
            ("numeric", ""): np.array(table[blocks["numeric"]], order="C"),
            ("categorical", ""): _shared_strings(table[blocks["categorical"]]),
            **{("text", name): table[name] for name in blocks["text"]},
        }

    def _cells_of(self, block: Block, text: str) -> Matrix:
        if block.slot != "coded":
            return self._cells[block.slot, text]
        names = self.context.schema.blocks["numeric"]
        return self._cells["numeric", ""][:, [names.index(name) for name in block.columns]]

    def features(
        self, recipe: Recipe, train: Rows, parts: Sequence[Rows], is_search: bool
    ) -> Features:
        key = digest(recipe.preprocessing, train.key, is_search)
        fit = partial(self._fit, recipe, train, is_search)
        pipeline, X, fit_seconds = self.cache.get(key, fit)

        def transform(rows: Rows) -> tuple[Matrix, float]:
            table = self._table(recipe, rows, is_search)
            _rows_in_hand.set(rows)
            with family_code():
                return _timed(lambda: pipeline.transform(table))

        scored = [self.cache.get(key + rows.key, partial(transform, rows)) for rows in parts]
        matrices = [deepcopy(each) for each, _ in scored]
        return Features(key, deepcopy(X), matrices, fit_seconds, sum(s for _, s in scored))

    def _table(self, recipe: Recipe, rows: Rows, is_search: bool) -> Matrix:
        """The pipeline's first step, which learns nothing and so is the same for every recipe."""
        if recipe.entry:
            return self.context.rows(rows)
        if is_search and not recipe.frames:
            return rows.index[:, None]
        context = self.context
        return self.cache.get(rows.key, lambda: context.schema.prepare(context.rows(rows)))

    def _fit(self, recipe: Recipe, train: Rows, is_search: bool) -> tuple[Pipeline, Matrix, float]:
        context = self.context
        if is_search:
            calls = features_call(
                recipe, context.schema, partial(self._remembered_steps, recipe, train)
            )
        else:
            calls = features_call(recipe, context.schema)
        table, y = self._table(recipe, train, is_search), context.truth.y[train.index]
        with family_code():
            pipeline = context.catalog.registry.build(calls)
            return pipeline, *_timed(lambda: pipeline.fit_transform(table, y))

    def _remembered_steps(
        self, recipe: Recipe, train: Rows, block: Block
    ) -> tuple[list[Node], Node]:
        source = [recipe.blocks(self.context.schema), recipe.sparse, recipe.frames]
        is_joined = block.slot == "features"
        name = [block.name, recipe.coded] if block.slot == "coded" else block.name
        key, found = digest(source if is_joined else name, train.key), []
        text = block.columns if isinstance(block.columns, str) else ""
        cells = None if is_joined else self._cells_of(block, text)
        for step in block.steps or ([] if is_joined else [UNCHANGED]):
            key = digest(key, step)
            fit_step = partial(self._fit_step, step, train, cells, name)
            found.append(cast(Node, Remembered(key, fit_step, self.cache)))
            cells = None
        return found, [0]

    def _fit_step(
        self, step: Call, train: Rows, cells: Matrix | None, block: object, X: Matrix
    ) -> tuple[Matrix, Transform]:
        """`cells` are all rows of the block, if the step is its first."""
        y, catalog = self.context.truth.y[train.index], self.context.catalog
        fetch = _given if cells is None else partial(_taken, cells)
        with family_code():
            transformer = catalog.registry.build(step)
            if cells is not None and (shortcut := catalog.shortcuts.get(step["call"])):
                memo = partial(self._memo, block, step["call"])
                if of_rows := shortcut(transformer, cells, train.index, memo):
                    return of_rows(train.index), _ByRows(of_rows)
            made = transformer.fit_transform(fetch(X, train), y)
        return made, _Fitted(transformer, fetch)

    def _memo[T](self, block: object, path: str, key: object, make: Callable[[], T], /) -> T:
        return self.cache.get(digest(block, path, key), make)


@dataclass(frozen=True)
class _Fitted:
    transformer: BaseEstimator
    fetch: Transform

    def __call__(self, X: Matrix, rows: Rows) -> Matrix:
        with family_code():
            return self.transformer.transform(self.fetch(X, rows))


@dataclass(frozen=True)
class _ByRows:
    of_rows: Callable[[Ints], Matrix]

    def __call__(self, _: Matrix, rows: Rows) -> Matrix:
        with family_code():
            return self.of_rows(rows.index)
