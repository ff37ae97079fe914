"""Tokenise a column of text once for every fold."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, clone

from harness.base.arrays import Ints, Matrix
from harness.sweeps.data import Memo


def counts_once(
    counter: BaseEstimator, texts: pd.Series, train: Ints, memo: Memo
) -> Callable[[Ints], Matrix] | None:
    """A CountVectorizer's features for any rows, with the vocabulary of the training rows alone.

    None where only a plain fit will do, as with a function of the user's that might raise on a
    row outside this fit.
    """
    params: dict[str, Any] = counter.get_params()
    fewest, most = params.pop("min_df"), params.pop("max_features")
    is_plain = isinstance(fewest, int) and repr(params["max_df"]) == "1.0"
    has_code = any(callable(value) for name, value in params.items() if name != "dtype")
    if not is_plain or has_code or params["vocabulary"] is not None:
        return None

    def tokenise() -> csr_matrix:
        everything = clone(counter).set_params(min_df=1, max_features=None)
        return everything.fit_transform(texts).sorted_indices().astype(float)

    def counts(rows: Ints) -> csr_matrix:
        return memo(repr(params), tokenise)[rows]

    terms = _vocabulary(counts(train), fewest, most)
    return lambda rows: counts(rows)[:, terms]


def _vocabulary(counts: csr_matrix, fewest_rows: int, most_terms: int | None) -> Ints:
    """The terms that CountVectorizer would keep."""
    terms = np.flatnonzero(np.bincount(counts.indices) >= max(fewest_rows, 1))
    if not terms.size:
        raise ValueError("no term is frequent enough to make a vocabulary")
    if most_terms is None or terms.size <= most_terms:
        return terms
    totals = np.bincount(counts.indices, counts.data).astype(np.int64)[terms]
    return np.sort(terms[(-totals).argsort()[:most_terms]])
