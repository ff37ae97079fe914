"""Arrays, lists and other libraries' tables as data frames."""

from base64 import b64encode
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

MOST_DENSE_COLUMNS = 500
ENTRY = np.dtype([("column", "<i4"), ("value", "<f8")])  # 16 characters of base 64


def packed(matrix: Any) -> pd.Series:
    """A sparse matrix as one string a row, under a name that gives its width."""
    rows = sparse.csr_array(matrix, dtype=float, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    text = b64encode(np.rec.fromarrays([rows.indices, rows.data], ENTRY).tobytes()).decode()
    cells = [text[16 * start : 16 * end] for start, end in pairwise(rows.indptr.tolist())]
    return pd.Series(cells, dtype="str", name=f"sparse matrix of {rows.shape[1]} columns")


def to_frame(data: Any) -> pd.DataFrame:
    """Columns with no name are numbered from 0; a lone one of strings is called "text"."""
    if hasattr(type(data), "collect"):
        data = data.collect()
    if hasattr(type(data), "to_pandas"):
        data = data.to_pandas()
    if isinstance(data, pd.DataFrame):
        return data
    if sparse.issparse(data):
        data = packed(data) if data.shape[1] > MOST_DENSE_COLUMNS else data.toarray()
    table = pd.DataFrame(data).infer_objects()
    is_text = list(table) in ([0], [""]) and table.dtypes.iloc[0] == "str"
    return table.set_axis(["text"], axis=1) if is_text else table
