"""Preprocessing for search fits: each step is fitted once for each set of training rows."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from cachetools import LRUCache
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from harness.base.calls import Call, path_of
from harness.base.digest import digest
from harness.data.schema import Schema
from harness.data.splits.rows import Rows
from harness.recipe.recipe import Recipe
from harness.recipe.registry import Registry

CACHE_BYTES = 300 * 2**20
OVERHEAD_BYTES = 20_000


def _size(value: Any) -> int:
    if isinstance(value, tuple | list):
        return sum(map(_size, value))
    if isinstance(value, np.ndarray):
        return int(value.nbytes)
    if isinstance(value, pd.DataFrame):
        texts = value.select_dtypes("str")
        return int(8 * value.size + sum(texts[name].nbytes for name in texts))
    held = getattr(value, "__dict__", {}).values()  # a sparse matrix or a fitted step
    arrays = sum(each.nbytes for each in held if isinstance(each, np.ndarray))
    return int(OVERHEAD_BYTES + arrays + 150 * len(getattr(value, "vocabulary_", ())))


class Cache:
    """The most recently used results, within a memory bound."""

    def __init__(self) -> None:
        self._items: LRUCache[str, tuple[Any, int]] = LRUCache(CACHE_BYTES, lambda item: item[1])
        self._lock = threading.Lock()

    def get(self, key: str, make: Callable[[], Any], hidden_bytes: int = 0) -> Any:
        with self._lock:
            if key in self._items:
                return self._items[key][0]
        value = make()
        if (size := _size(value) + hidden_bytes) <= CACHE_BYTES:
            with self._lock:
                self._items[key] = value, size
        return value


@dataclass(frozen=True)
class Features:
    """A matrix for the training rows, and a way to make one for any others. Both are lazy."""

    key: str
    train: Callable[[], Any]
    of: Callable[[Rows], Any]


class Preprocessor:
    def __init__(
        self, prepared: pd.DataFrame, y: Any, schema: Schema, registry: Registry, cache: Cache
    ) -> None:
        self.y, self.schema, self.registry, self.cache = y, schema, registry, cache
        blocks = schema.blocks
        self.columns = {
            "numeric": prepared[blocks["numeric"]].to_numpy(dtype=float),
            "categorical": _shared_strings(prepared[blocks["categorical"]]),
        }
        self.texts = prepared[blocks["text"]]

    def features(self, recipe: Recipe, train: Rows) -> Features:
        blocks = [self._block(*block, train) for block in recipe.blocks(self.schema)]
        features = self._side_by_side(blocks, recipe.sparse)
        for step in recipe.steps.get("features", []):
            features = self._after(features, step, train)
        return features

    def _block(self, name: str, steps: list[Call], column: Any, train: Rows) -> Features:
        def of(rows: Rows) -> Any:
            if name in self.columns:
                return self.columns[name][rows.index]
            return self.texts[column].iloc[rows.index]

        features = Features(digest(name, train.key), lambda: of(train), of)
        if name not in self.columns and steps and _is_plain_counter(steps[0]):
            features, steps = self._counts(column, steps[0], train), steps[1:]
        for step in steps:
            features = self._after(features, step, train)
        return features

    def _after(self, before: Features, step: Call, train: Rows) -> Features:
        key = digest(before.key, step)

        def fit() -> tuple[Any, Any]:
            transformer = self.registry.build(step)
            return transformer, transformer.fit_transform(before.train(), self.y[train.index])

        def of(rows: Rows) -> Any:
            return self.cache.get(
                key + rows.key, lambda: self.cache.get(key, fit)[0].transform(before.of(rows))
            )

        return Features(key, lambda: self.cache.get(key, fit)[1], of)

    def _side_by_side(self, blocks: list[Features], is_sparse: bool) -> Features:
        def stack(parts: list[Any]) -> Any:
            if is_sparse and any(map(sparse.issparse, parts)):
                return parts[0] if len(parts) == 1 else sparse.hstack(parts, format="csr")
            return np.hstack([part.toarray() if sparse.issparse(part) else part for part in parts])

        return Features(
            digest([block.key for block in blocks], is_sparse),
            lambda: stack([block.train() for block in blocks]),
            lambda rows: stack([block.of(rows) for block in blocks]),
        )

    def _counts(self, column: str, step: Call, train: Rows) -> Features:
        """Tokenise all rows once; the vocabulary still comes from the training rows alone."""
        params: dict[str, Any] = dict(step["params"])
        fewest, most = params.pop("min_df", 1), params.pop("max_features", None)
        key = digest(column, step, train.key)

        def tokenise() -> Any:
            counts = self.registry.build({**step, "params": params}).fit_transform(
                self.texts[column]
            )
            return counts.sorted_indices().astype(float)

        def rows_of(rows: Rows) -> Any:
            return self.cache.get(digest(column, params), tokenise)[rows.index]

        def of(rows: Rows) -> Any:
            terms = self.cache.get(key, lambda: _vocabulary(rows_of(train), fewest, most))
            return rows_of(rows)[:, terms]

        return Features(key, lambda: of(train), of)


def _shared_strings(table: pd.DataFrame) -> Any:
    """An object array with one Python string a level, instead of one a cell."""
    cells = np.empty(table.shape, dtype=object)
    for position, name in enumerate(table):
        codes, levels = pd.factorize(table[name])
        cells[:, position] = levels.to_numpy(dtype=object)[codes]
    return cells


def _is_plain_counter(step: Call) -> bool:
    params = step["params"]
    is_plain = isinstance(params.get("min_df", 1), int) and not {"max_df", "vocabulary"} & {*params}
    return step["call"] == path_of(CountVectorizer) and is_plain


def _vocabulary(counts: Any, fewest_rows: int, most_terms: int | None) -> Any:
    """The terms that CountVectorizer would keep."""
    terms = np.flatnonzero(np.bincount(counts.indices) >= max(fewest_rows, 1))
    if not terms.size:
        raise ValueError("no term is frequent enough to make a vocabulary")
    if most_terms is None or terms.size <= most_terms:
        return terms
    totals = np.bincount(counts.indices, counts.data).astype(np.int64)[terms]
    return np.sort(terms[(-totals).argsort()[:most_terms]])
