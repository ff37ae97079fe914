"""Estimators that a user hands over, against scikit-learn's own cross-validation."""

import pickle
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, declare, mixed_table, proba_of, run_script, task_table
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, PredefinedSplit, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, OneHotEncoder
from sklearn.svm import SVC

import harness

SCORING = {"auc": "roc_auc", "rmse": "neg_root_mean_squared_error"}
QUICK = {"workers": 0, "trials": 1, "folds": 3}


def by_name(model, numbers=None):
    columns = make_column_transformer(
        (numbers or SimpleImputer(), ["a", "b"]),
        (OneHotEncoder(handle_unknown="ignore"), ["level"]),
        (TfidfVectorizer(), "note"),
    )
    return make_pipeline(columns, model)


def with_lambda(model):
    return by_name(model, FunctionTransformer(lambda table: table.fillna(0) ** 3))


def table_for(task="classification", **options):
    return task_table(task, **options).fillna({"note": "none"})


def assert_as_cross_val_score(board, estimator, X, y, **params):
    folds, scoring = PredefinedSplit(board.splits["fold"]), SCORING.get(board.metric, board.metric)
    theirs = cross_val_score(estimator, X, y, cv=folds, scoring=scoring, params=params)
    ours = board.folds.query("family == 'mine'")["score"]
    assert list(ours) == pytest.approx(list(np.abs(theirs)), abs=1e-9), board


@pytest.mark.parametrize("classes", [(1, 2), ("lost", "repaid")])
def test_class_weights_name_the_labels_in_the_search_as_in_the_delivered_model(run, classes):
    table = mixed_table(classes=classes, text=False)[["a", "y"]].dropna()
    weights = {classes[0]: 10, classes[1]: 1}
    tuned = harness.Family(LogisticRegression(class_weight=weights), {"C": harness.Float(50, 99)})
    space = {"logistic": {"class_weight": weights, "C": [50, 99]}}
    space["lightgbm"] = {"class_weight": [weights]}
    families = [("mine", tuned), "logistic", "lightgbm"]
    board = run(table, target="y", families=families, space=space, trials=2, folds=3)
    plain = LogisticRegression(class_weight=weights, C=70).fit(table[["a"]], table["y"])
    expected = plain.predict_proba(table[["a"]])[:, 0].mean()
    assert expected > (table["y"] == classes[0]).mean() + 0.15
    for row in ("mine", "logistic", "lightgbm", "blend"):
        assert board[row].reproduce(), row
        assert board[row].oof[f"proba_{classes[0]}"].mean() == pytest.approx(expected, abs=0.08)


@pytest.mark.parametrize(
    "task, metric, estimator",
    [
        ("classification", "auc", by_name(LogisticRegression(class_weight={"no": 1, "yes": 4}))),
        ("classification", "f1_macro", with_lambda(RandomForestClassifier(9, random_state=1))),
        ("classification", "auc", by_name(SVC())),
        ("classification", "accuracy", by_name(RidgeClassifier())),
        (
            "classification",
            "balanced_accuracy",
            FixedThresholdClassifier(by_name(LogisticRegression()), threshold=0.2),
        ),
        ("regression", "rmse", with_lambda(Ridge(3))),
    ],
)
def test_a_pipeline_scores_as_in_cross_val_score_and_is_delivered(run, task, metric, estimator):
    table = table_for(task)
    board = run(table, target="y", metric=metric, families=["tree", ("mine", estimator)], **QUICK)
    assert_as_cross_val_score(board, estimator, table.drop(columns="y"), table["y"])
    new = table_for(task, seed=3, rows=20)
    new.to_csv("new.csv", index=False)
    for row in ("mine", "blend"):
        assert board[row].reproduce()
        ours = board[row].predict("new.csv")
        pd.testing.assert_frame_equal(run_script(board[row], "new.csv"), ours, atol=1e-9)
    if metric != "auc":
        expected = estimator.fit(table.drop(columns="y"), table["y"]).predict(new)
        assert list(board["mine"].predict(new)["predicted"]) == pytest.approx(list(expected))


def test_features_arrive_in_the_form_that_they_were_given(run):
    table = table_for(classes=("a", "b", "c"))
    texts, numbers = table["note"].tolist(), table[["b", "c"]].to_numpy()
    wide = sparse.hstack([TfidfVectorizer().fit_transform(texts), sparse.csr_matrix((160, 900))])
    sliced = FunctionTransformer(lambda X: X[:, :1])
    for X, estimator in [
        (texts, make_pipeline(TfidfVectorizer(), MultinomialNB())),
        (numbers, make_pipeline(sliced, LogisticRegression())),
        (numbers, SVC()),
        (wide.tocsr(), make_pipeline(MaxAbsScaler(), MultinomialNB())),
    ]:
        options = {"metric": "accuracy", "families": [("mine", estimator)], "quiet": True}
        board = harness.run(X, table["y"].to_numpy(), **options, **QUICK)
        assert_as_cross_val_score(board, estimator, X, table["y"])
        assert list(board.best.predict(X)["predicted"]) == list(
            estimator.fit(X, table["y"]).predict(X)
        )


def test_a_file_reaches_a_pipeline_as_pandas_reads_it(run):
    table = table_for().drop(columns="note").assign(constant=1)
    table.to_csv("t.csv", index=False, na_rep="NA")
    columns = make_column_transformer(
        (SimpleImputer(), make_column_selector(dtype_include="number")),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
    )
    estimator = make_pipeline(columns, LogisticRegression())
    board = run("t.csv", target="y", families=[("mine", estimator)], **QUICK)
    assert_as_cross_val_score(board, estimator, pd.read_csv("t.csv").drop(columns="y"), table["y"])


def test_a_frames_types_reach_a_pipeline_after_the_run_is_stored_too(run):
    table = table_for()[["b", "y"]]
    rank = (table["b"].rank(pct=True) * 11).round().astype(int)
    table["size"] = pd.Categorical(rank, range(11, -1, -1), ordered=True)
    table["flag"] = pd.Series(table["b"] > 0, dtype=object).mask(table.index == 3)
    codes = FunctionTransformer(lambda X: np.c_[X["size"].cat.codes, X["flag"].fillna(0) * 2])
    estimator = make_pipeline(codes, LogisticRegression())
    board = run(table, target="y", families=[("mine", estimator)], **QUICK)
    assert_as_cross_val_score(board, estimator, table, table["y"])
    table.to_csv("new.csv", index=False)
    expected = estimator.fit(table, table["y"]).predict_proba(table)[:, 1]
    for new in (table, "new.csv"):
        assert list(board.best.predict(new)["proba_yes"]) == pytest.approx(list(expected))


def test_an_identifier_neither_leaks_into_a_pipeline_nor_shifts_its_columns(run):
    table = table_for()[["b", "c", "y"]].sort_values("y").assign(b=np.sin(np.arange(160) * 7))
    table.insert(0, "id", range(160))

    def score_of(positions):
        columns = make_column_transformer(("passthrough", positions))
        mine = ("mine", make_pipeline(columns, LogisticRegression()))
        board = run(table, target="y", families=[mine], rows="independent", **QUICK)
        assert "constant for the identifier 'id'" in " ".join(board.metadata["notes"])
        return board.best.score

    assert score_of([0]) == 0.5
    assert score_of([1]) < 0.62 < score_of([2])


def test_a_bare_estimator_gets_what_it_needs_and_a_booster_any_labels(run):
    from xgboost import XGBClassifier

    families = [("svc", SVC()), ("xgb", XGBClassifier(n_estimators=5, reg_alpha=1, gamma=0.1))]
    board = run(mixed_table(), target="y", families=families, **QUICK)
    assert sorted(board.ranked) == ["svc", "xgb"] and board.table["score"][:2].min() > 0.7
    assert "reg_alpha=1" in board["xgb"].script()
    rows, proba = proba_of(board, "svc")
    assert proba[:, 1].mean() == pytest.approx((mixed_table()["y"][rows] == "yes").mean(), abs=0.1)


def test_weights_reach_a_pipelines_model_as_they_are(run):
    table = table_for().assign(w=np.random.default_rng(0).integers(1, 500, 160))
    estimator = by_name(LogisticRegression())
    board = run(table, target="y", weight="w", families=["tree", ("mine", estimator)], **QUICK)
    rows, stored = proba_of(board, "mine", 0)
    train = table.drop(rows)
    estimator.fit(train, train["y"], logisticregression__sample_weight=train["w"])
    assert stored == pytest.approx(estimator.predict_proba(table.loc[rows]), abs=1e-9)
    assert board["mine"].reproduce() and board["blend"].reproduce()


def test_a_family_is_tuned_inline_and_from_a_file(run):
    declare(
        "filed",
        """
        from sklearn.compose import make_column_transformer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from harness import Choice, Family

        columns = make_column_transformer(("passthrough", ["b", "c"]))
        family = Family(
            make_pipeline(columns, LogisticRegression(l1_ratio=1, solver="liblinear")),
            params={"logisticregression__C": Choice(1e-6, 1.0)},
        )
        """,
    )

    class Mine(LogisticRegression):
        pass

    inline = harness.Family(
        Mine, params={"C": harness.When(lambda data: data.rows > 9, harness.Choice(0.1, 2.0))}
    )
    table = task_table("classification", text=False)
    board = run(
        table, target="y", families=["filed", ("mine", inline)], trials=3, folds=3, on_dask=True
    )
    assert board["filed"].params == {"logisticregression__C": 1.0}
    assert {0.1, 2.0} <= {board["mine"].trial(n).params["C"] for n in range(3)}
    assert board["filed"].reproduce() and board["mine"].reproduce()
    assert cli("check", "search_spaces/models/filed.py").stdout.startswith("skip")


def test_a_stored_run_holds_no_code_and_asks_for_what_it_cannot_write(run):
    plain, opaque = by_name(LogisticRegression(C=3)), with_lambda(LogisticRegression())
    families = [("plain", plain), ("mine", opaque)]
    folder = run(table_for(), target="y", families=families, **QUICK).folder
    assert not any(b"_make_function" in file.read_bytes() for file in folder.iterdir())
    assert cli("reproduce", folder, "--family", "plain", XDG_DATA_HOME="else").returncode == 0
    assert "mine" in harness.load(folder).format()
    for use in (harness.Model.reproduce, harness.Model.script):
        with pytest.raises(harness.RunError, match="Give it again"):
            use(harness.load(folder)["mine"])
    assert harness.load(folder, families=families)["mine"].reproduce()
    another = [("mine", with_lambda(LogisticRegression(C=0.001)))]
    with pytest.raises(harness.RunError, match="no longer gives the model that was scored"):
        harness.load(folder, families=another)["mine"].script()


SCRIPT = """
import pickle, sys
import numpy as np, pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import make_scorer
import harness

SIGN = {sign}
class Mine(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        open("fits", "a").write(".")
        self.classes_ = np.unique(y)
        return self
    def decision_function(self, X):
        return SIGN * X[:, 0] - 0.45
    def predict(self, X):
        return self.classes_[(self.decision_function(X) > 0).astype(int)]

table = pd.read_csv("t.csv")
metric = make_scorer(lambda actual, called: np.mean(actual == called))
board = harness.run(table[["b"]], table["y"], families=[("mine", Mine())], metric=metric,
                    workers={workers}, folds=2, quiet=True)
print(board.best.score)
"""


def test_a_scripts_own_class_and_metric_reach_workers_and_resume_until_edited():
    table = table_for()
    table.to_csv("t.csv", index=False)

    def score_and_fits(sign, workers):
        Path("job.py").write_text(SCRIPT.format(sign=sign, workers=workers))
        printed = subprocess.check_output([sys.executable, "job.py"], text=True)
        return float(printed), Path("fits").stat().st_size

    first, again, edited = score_and_fits(1, 1), score_and_fits(1, 0), score_and_fits(-1, 0)
    assert first[0] == pytest.approx(np.mean((table["b"] > 0.45) == (table["y"] == "yes")))
    assert again == first
    assert edited[0] < 0.5 and edited[1] > first[1]


def test_saved_models_load_without_harness(run):
    table = table_for().assign(w=np.arange(160) % 3 + 1)
    families = ["xgboost", "logistic", ("mine", with_lambda(LogisticRegression()))]
    board = run(table, target="y", metric="f1", weight="w", families=families, **QUICK)
    rows = ["xgboost", "mine", "blend"]
    for row in rows:
        board[row].save(f"{row}.pkl")
    table.drop(columns=["y", "w"]).to_pickle("new")
    code = f"""
        import pickle, sys, pandas as pd
        sys.modules["harness"] = None
        for row in {rows}:
            model = pickle.load(open(f"{{row}}.pkl", "rb"))
            pickle.dump(model.predict(pd.read_pickle("new")), open(row, "wb"))
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(code)], check=True)
    for row in rows:
        called = pickle.loads(Path(row).read_bytes())
        assert list(called) == list(board[row].predict(table)["predicted"])
    assert b"cloudpickle" not in Path("xgboost.pkl").read_bytes()


class NoTags:
    def fit(self, X, y):
        return self


class HoldsAFile(ClassifierMixin, BaseEstimator):
    def __init__(self, lines=None):
        self.lines = lines


@pytest.mark.parametrize(
    "families, message",
    [
        ([SVC()], "needs a name"),
        ([("a", SVC()), ("a", SVC())], "name of its own"),
        (["knn", ("knn", SVC())], "Two families"),
        ([("blend", SVC())], "reserved"),
        ([("a", NoTags())], "ClassifierMixin"),
        ([("a", HoldsAFile(line for line in ""))], "cannot be sent to a worker"),
        ([("a", Ridge())], "it is for regression"),
        ([("a", harness.Family(SVC(), params={"c": 1}))], "no parameter 'c'"),
    ],
)
def test_mistakes_in_families_are_named(run, families, message):
    with pytest.raises(harness.SettingsError, match=message):
        run(table_for(), target="y", families=families, **QUICK)


@pytest.mark.parametrize("family", ["lightgbm", "xgboost"])
def test_any_keyword_of_a_booster_can_be_set(run, family):
    table = table_for()[["b", "c", "y"]]
    keywords = {"reg_alpha": 0.1, "scale_pos_weight": 2, "monotone_constraints": (-1, 0)}
    keywords |= {"gamma": 0.01} if family == "xgboost" else {"min_gain_to_split": 0.01}
    model = run(table, target="y", families=family, space={family: keywords}, **QUICK).best
    along_b = pd.DataFrame({"b": np.linspace(-2, 3, 30), "c": 0.5})
    assert model.predict(along_b)["proba_yes"].is_monotonic_decreasing  # against the data
    assert keywords.items() <= model.estimator.get_params().items()
    with pytest.raises(harness.SettingsError, match="Did you mean 'reg_alpha'"):
        run(table, target="y", families=family, space={family: {"reg_alfa": 1}}, **QUICK)
