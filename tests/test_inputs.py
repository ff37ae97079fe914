"""Arrays, sparse matrices, lists and other libraries' tables."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from harness.data.frames import as_frame, joined
from harness.errors import DataError

ROWS = [[1.5, "a"], [2.5, None], [None, "b"]]
FRAME = pd.DataFrame({"size": [1.5, 2.5, np.nan], "kind": ["a", None, "b"]})


@pytest.mark.parametrize("data", [ROWS, tuple(map(tuple, ROWS)), np.array(ROWS, dtype=object)])
def test_rows_of_mixed_values_get_a_type_for_each_column(data):
    pd.testing.assert_frame_equal(as_frame(data), FRAME.set_axis(range(2), axis=1))


def test_other_libraries_tables_keep_their_names():
    polars = pytest.importorskip("polars")
    frame = polars.from_pandas(FRAME)
    for data in (frame, frame.lazy(), pa.Table.from_pandas(FRAME), FRAME.to_dict("records")):
        pd.testing.assert_frame_equal(as_frame(data), FRAME)


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series, pa.array])
def test_texts_are_one_column(kind):
    assert as_frame(kind(["a b", "c d"])).to_dict("list") == {"text": ["a b", "c d"]}


def test_a_narrow_sparse_matrix_is_numbers():
    np.testing.assert_array_equal(as_frame(sparse.coo_array(np.eye(3))), np.eye(3))


@pytest.mark.parametrize(
    ("data", "message"),
    [(np.zeros((4, 2, 2)), "reshape"), ([[1, 2], [3]], "1 to 2 values"), ({1, 2}, "is a set")],
)
def test_what_is_no_table_is_refused(data, message):
    with pytest.raises(DataError, match=message):
        as_frame(data)


@pytest.mark.parametrize(
    ("y", "name"),
    [
        (["p", "q", "p"], "target"),
        (np.array([["p"], ["q"], ["p"]]), "target"),
        (pd.Categorical(["p", "q", "p"]), "target"),
        (pd.Series(["p", "q", "p"], [7, 5, 6], name="kind"), "kind_"),
        (pd.DataFrame({"label": ["p", "q", "p"]}, [7, 5, 6]), "label"),
    ],
)
def test_labels_join_under_a_free_name(y, name):
    X = FRAME.set_axis([7, 5, 6])
    table, target = joined(X, y)
    assert (target, list(table), list(X)) == (name, ["size", "kind", name], ["size", "kind"])
    assert table[target].to_dict() == {7: "p", 5: "q", 6: "p"}


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0, 1], "3 rows, but y has 2"),
        (pd.Series([0, 1, 1], [2, 1, 0]), "indexes"),
        (np.eye(3), "3 columns"),
        ("kind", "target="),
    ],
)
def test_labels_that_do_not_match_the_rows_are_refused(y, message):
    with pytest.raises(DataError, match=message):
        joined(FRAME, y)
