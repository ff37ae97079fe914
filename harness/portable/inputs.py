"""Arrays, lists and other libraries' tables as data frames."""

from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

MOST_DENSE_COLUMNS = 500


def packed(matrix: Any) -> pd.Series:
    """A sparse matrix as one string a row, such as "3:0.5 17:2.0", named by its width."""
    rows = sparse.csr_array(matrix, dtype=float, copy=True)
    rows.sum_duplicates()
    rows.data[~np.isfinite(rows.data)] = 0
    rows.eliminate_zeros()
    cells = [
        " ".join(
            map("{}:{}".format, rows.indices[a:b].tolist(), rows.data[a:b].tolist(), strict=True)
        )
        for a, b in pairwise(rows.indptr)
    ]
    return pd.Series(cells, dtype="str", name=packed_name(rows.shape[1]))


def packed_name(width: int) -> str:
    return f"sparse matrix of {width} columns"


def require_width(given: Collection[object], trained: Iterable[object]) -> None:
    """A numbered column too many may have shifted all the others."""
    has, had = (sum(str(name).isdigit() for name in names) for names in (given, trained))
    if has > had > 0 and {*map(str, range(has))} <= {*map(str, given)}:
        raise ValueError(f"The data has {has} numbered columns, but the training data had {had}.")


def plain_types(table: pd.DataFrame) -> pd.DataFrame:
    """Sparse and Arrow-backed columns as ordinary ones."""
    table = table.copy(deep=False)
    for place, kind in enumerate(table.dtypes):
        if isinstance(kind, pd.SparseDtype):
            table.isetitem(place, table.iloc[:, place].sparse.to_dense().array)
        elif isinstance(kind, pd.ArrowDtype):
            table.isetitem(place, table.iloc[:, place].array.__arrow_array__().to_pandas().array)
    return table


def to_frame(data: Any) -> pd.DataFrame:
    """Columns with no name are numbered from 0; a lone one of strings is called "text"."""
    if hasattr(type(data), "collect"):
        data = data.collect()
    if hasattr(type(data), "to_pandas"):
        data = data.to_pandas()
    if isinstance(data, pd.DataFrame):
        return plain_types(data)
    if sparse.issparse(data):
        data = packed(data) if data.shape[1] > MOST_DENSE_COLUMNS else data.toarray()
    if isinstance(data, dict) and data and all(map(pd.api.types.is_scalar, data.values())):
        data = [data]  # one record
    table = plain_types(pd.DataFrame(data)).infer_objects()
    is_text = list(table) in ([0], [""]) and table.dtypes.iloc[0] == "str"
    return table.set_axis(["text"], axis=1) if is_text else table
