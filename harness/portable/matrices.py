"""The text stage's first step for a sparse matrix, which `inputs.packed` wrote as text."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin


def entries_of(cells: pd.Series) -> tuple[Any, Any, Any]:
    """Each entry's row, feature and size. Column n's features are 2n, and 2n + 1 if negative."""
    import pyarrow as pa  # it parses numbers many times faster than NumPy
    import pyarrow.compute as pc

    entries = pc.split_pattern(pa.array(pd.Series(cells), pa.large_string()), " ")
    rows, entries = np.asarray(pc.list_parent_indices(entries)), pc.list_flatten(entries)
    is_entry = pc.not_equal(entries, "")
    numbers = pc.list_flatten(pc.split_pattern(entries.filter(is_entry), ":"))
    columns, values = np.asarray(numbers.cast(pa.float64())).reshape(-1, 2).T
    return rows[np.asarray(is_entry)], 2 * columns.astype(np.int64) + (values < 0), np.abs(values)


class SparseColumns(TransformerMixin, BaseEstimator):
    """The columns that training fills. Negative values get their own, so all are like counts."""

    def fit(self, X: pd.Series, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: pd.Series, y: object = None) -> Any:
        rows, features, sizes = entries_of(X)
        places, self.features_ = pd.factorize(features, sort=True)
        return sparse.csr_matrix((sizes, (rows, places)), (len(X), self.features_.size))

    def transform(self, X: pd.Series) -> Any:
        rows, features, sizes = entries_of(X)
        places = pd.Index(self.features_).get_indexer(features)
        known = places >= 0
        shape = (len(X), self.features_.size)
        return sparse.csr_matrix((sizes[known], (rows[known], places[known])), shape)

    def get_feature_names_out(self, input_features: object = None) -> Any:
        names = [f"{'minus ' * (each % 2)}column {each // 2}" for each in self.features_.tolist()]
        return np.array(names, dtype=object)
