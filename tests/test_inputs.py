"""Arrays, sparse matrices, lists and other libraries' tables."""

import runpy

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.metrics import roc_auc_score

import harness
from harness.data.frames import as_frame, joined
from harness.errors import DataError
from harness.portable.matrices import SparseColumns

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


def run_on(X, y, families="logistic", **options):
    table, target = joined(X, y)
    options = {"trials": 1, "folds": 3, "workers": 0, "quiet": True, "untuned": False} | options
    return harness.run(table, target=target, families=families, **options)


random = np.random.default_rng(0)
NUMBERS = random.normal(size=(150, 3))
LABELS = (NUMBERS[:, 0] + random.normal(size=150) / 2 > 0).astype(int)
TEXTS = [f"{'good' if x > 0 else 'bad'} film number {n}" for n, x in enumerate(NUMBERS[:, 0])]


@pytest.mark.parametrize(
    "make",
    [
        lambda: NUMBERS,
        lambda: np.column_stack([NUMBERS.astype(object), ["a", "b", None] * 50]),
        lambda: NUMBERS.tolist(),
        lambda: sparse.csr_matrix(NUMBERS),
        lambda: TEXTS,
        lambda: pa.table({"x": NUMBERS[:, 0], "v": NUMBERS[:, 1:].tolist()}),
        lambda: pytest.importorskip("polars").LazyFrame({"x": NUMBERS[:, 0], "note": TEXTS}),
    ],
)
def test_a_model_takes_the_kind_of_object_that_it_was_trained_from(make):
    X = make()
    model = run_on(X, LABELS).best
    proba = model.pipeline().fit(X, LABELS).predict_proba(X)[:, 1]
    assert roc_auc_score(LABELS, proba) > 0.8
    np.testing.assert_allclose(model.predict(X)["proba_1"], proba)


def wide_matrix(rows=240, columns=2**30):
    """Signed noise, with the label in two far columns. Dense, one row would be 8 GB."""
    random = np.random.default_rng(1)
    y, vocabulary = random.integers(0, 2, rows), random.choice(columns - 2, 400)
    places = np.column_stack([random.choice(vocabulary, (rows, 5)), columns - 1 - y])
    values = np.column_stack([random.normal(size=(rows, 5)) / 9, random.uniform(0.5, 1, rows)])
    entries = values.ravel(), (np.repeat(np.arange(rows), 6), places.ravel())
    return sparse.csr_array(entries, shape=(rows, columns)), y


def test_a_packed_matrix_keeps_every_value():
    X = sparse.random_array((30, 600), density=0.002, rng=0, data_sampler=random.standard_normal)
    cells = as_frame(X).iloc[:, 0]
    step = SparseColumns().fit(cells)
    back = np.zeros(X.shape)
    for name, sizes in zip(step.get_feature_names_out(), step.transform(cells).T, strict=True):
        back[:, int(name.split()[-1])] += sizes.toarray()[0] * (-1 if "minus" in name else 1)
    np.testing.assert_array_equal(back, X.toarray())
    assert step.transform(pd.Series(["", ""])).nnz == 0
    in_pieces = pd.concat([cells[:11], cells[11:]])
    assert (step.transform(in_pieces) != step.transform(cells)).nnz == 0


def test_a_wide_matrix_stays_sparse_or_is_narrowed():
    X, y = wide_matrix()
    board = run_on(X, y, "logistic,multinomial_nb,bernoulli_nb,knn,tree")
    for family in ("logistic", "multinomial_nb", "bernoulli_nb", "knn", "tree"):
        given = board[family].fitted[:-1].transform(X)
        assert board[family].score > 0.95
        assert given.shape[1] <= 300 if family == "tree" else sparse.issparse(given)
    assert board.best.reproduce()
    script = runpy.run_path(str(board.best.export("best.py")))
    proba = script["build_pipeline"]().fit(*script["load_data"]()).predict_proba(X[:9])
    np.testing.assert_allclose(board.best.predict(X[:9])["proba_1"], proba[:, 1])
    with pytest.raises(DataError, match=f"sparse matrix of {X.shape[1]} columns"):
        board.best.predict(sparse.csr_array((2, 9000)))
