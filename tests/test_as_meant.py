"""What users bring is scored as they mean it, or refused with the cause."""

import importlib
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, PoissonRegressor, QuantileRegressor
from sklearn.metrics import f1_score, hinge_loss, make_scorer, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits

import harness
from harness.config.studies import requests_for
from harness.search.execute import prepare

QUICK = {"trials": 1, "folds": 3}
RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(300, 3)), columns=["signal", "noise", "other"])
Y = pd.Series(np.where(X["signal"] + RANDOM.normal(size=300) > 1, "lost", "repaid"), name="y")
COUNTS = pd.Series(RANDOM.poisson(np.exp(2 + X["signal"])), name="y")


def assert_as_scikit_learn(board, estimator, X, y, scoring="roc_auc"):
    folds = PredefinedSplit(board.splits["fold"])
    expected = cross_val_score(estimator, X, y, cv=folds, scoring=scoring)
    assert board.folds.query("family == 'mine'")["score"].to_numpy() == pytest.approx(expected)


def test_a_scorer_that_only_resembles_one_of_ours_is_itself(run):
    biased = QuantileRegressor(quantile=0.9, alpha=0)
    board = run(X, y=COUNTS, families=[("mine", biased)], metric="explained_variance", **QUICK)
    assert_as_scikit_learn(board, biased, X, COUNTS, "explained_variance")
    scorer = make_scorer(f1_score, pos_label="lost", zero_division=1)
    assert run(X, y=Y, families=["tree"], metric=scorer, **QUICK).metadata["metric"]["like"] is None


@pytest.fixture
def picker(monkeypatch):
    """A module of the user's, which workers find too: they start in the same folder."""
    Path("picker.py").write_text(
        "COLUMN = 'signal'\ndef pick(table):\n    return table[[COLUMN]]\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield importlib.import_module("picker")
    del sys.modules["picker"]


def picking(module):
    return make_pipeline(FunctionTransformer(module.pick), LogisticRegression())


@pytest.mark.parametrize("workers", [0, 1])
def test_a_module_counts_as_it_is_in_memory(picker, workers):
    def scored(workers=0):
        families = [("mine", picking(picker))]
        board = harness.run(X, Y, families=families, workers=workers, quiet=True, **QUICK)
        assert_as_scikit_learn(board, picking(picker), X, Y)
        return board

    first = scored()
    picker.COLUMN = "noise"
    assert scored(workers).best.score < 0.65 < first.best.score
    with pytest.raises(harness.RunError, match="'picker' has been edited"):
        harness.load(first.folder).best.predict(X)
    Path("picker.py").write_text("def pick(table):\n    return table[['signal', 'other']]\n")
    assert scored().best.score < 0.65  # not reloaded yet
    importlib.reload(picker)
    assert scored().best.score > 0.65


def stacked(column):
    return np.stack(column)


def from_records(column):
    return np.array([[cell["size"]] for cell in column])


def months(column):
    return np.array([[cell.month] for cell in column])


def as_they_are(tags):
    return tags


DAYS = pd.Timestamp("2020-06-01") + pd.to_timedelta((X["signal"] * 40).round(), "D")
CELLS = {
    "tags": (
        [["Stop" if x > 0 else "stop", *["b", "a"][: n % 3]] for n, x in enumerate(X["signal"])],
        CountVectorizer(analyzer=as_they_are),
    ),
    "vectors": (list(X.to_numpy(np.float32)), FunctionTransformer(stacked)),
    "records": ([{"size": x, "n": 1} for x in X["signal"]], FunctionTransformer(from_records)),
    "dates": (DAYS.dt.date, FunctionTransformer(months)),
    "periods": (DAYS.dt.to_period("M"), FunctionTransformer(months)),
}


@pytest.mark.parametrize("kind", CELLS)
def test_a_pipeline_gets_cells_as_they_were_given(run, kind):
    cells, step = CELLS[kind]
    table = pd.DataFrame({"cells": cells, "noise": RANDOM.normal(size=300)})
    mine = make_pipeline(make_column_transformer((step, "cells")), LogisticRegression())
    board = run(table, y=Y, families=[("mine", mine), "logistic"], **QUICK)
    assert_as_scikit_learn(board, mine, table, Y)
    later = harness.load(board.folder, families=[("mine", mine)])
    expected = mine.fit(table, Y).predict_proba(table[:20])
    assert later["mine"].predict(table[:20])["proba_lost"].to_numpy() == pytest.approx(
        expected[:, 0], abs=1e-5
    )
    assert later["mine"].fitted.predict_proba(table[:20]) == pytest.approx(expected, abs=1e-5)
    assert all(later[name].reproduce() for name in ("mine", "logistic", "blend"))


def test_positions_that_could_have_shifted_are_refused(run):
    mine = make_pipeline(make_column_transformer(("passthrough", [0, 1])), LogisticRegression())
    options = {"y": Y, "group": "shop", "families": [("mine", mine)], **QUICK}
    last = X.assign(shop=np.arange(300) // 3)
    assert_as_scikit_learn(run(last, **options), mine, last, Y)
    with pytest.raises(harness.SettingsError, match="by position, and does not get 'shop'"):
        run(last[["shop", *X]], **options)


def test_an_array_must_be_as_wide_as_in_training(run):
    model = run(X.to_numpy(), y=Y.to_numpy(), families=["logistic"], **QUICK).best
    wider = np.column_stack([np.arange(300), X])
    for given in (wider, sparse.csr_array(wider), pd.DataFrame(wider)):
        with pytest.raises(harness.DataError, match="4 numbered columns"):
            model.predict(given)
        with pytest.raises(ValueError, match="4 numbered columns"):
            model.fitted.predict(given)
    script = runpy.run_path(str(model.export("best.py")))
    fitted = script["build_pipeline"]().fit(*script["load_data"]())
    assert list(fitted.predict(X.to_numpy())) == list(model.predict(X.to_numpy())["predicted"])
    with pytest.raises(ValueError, match="3 numbered columns"):
        fitted.predict(wider)


def test_a_model_of_a_sparse_matrix_takes_a_dense_one(run):
    matrix = sparse.random_array((300, 600), density=0.02, rng=0, format="csr")
    model = run(matrix, y=Y.to_numpy(), families=["logistic"], **QUICK).best
    assert model.predict(matrix[:9].toarray()).equals(model.predict(matrix[:9]))


@pytest.mark.parametrize("positive", ["lost", "repaid"])
@pytest.mark.parametrize(
    "family, name", [("xgboost", "monotone_constraints"), ("tree", "monotonic_cst")]
)
def test_a_constraint_speaks_of_the_positive_class(run, family, name, positive):
    rising = (1 if positive == "lost" else -1, 0, 0)
    space = {family: {name: rising}}
    board = run(X, y=Y, families=[family], space=space, positive=positive, metric="f1", **QUICK)
    assert board.table["auc"].iloc[0] > 0.7 and board.best.reproduce()
    line = X.iloc[[0] * 30].assign(signal=np.linspace(-3, 3, 30))
    assert board.best.predict(line)["proba_lost"].is_monotonic_increasing


def test_a_weight_on_the_positive_class_raises_its_probability(run):
    space = {"lightgbm": {"scale_pos_weight": 6}}
    board = run(X, y=Y, families=["lightgbm"], space=space, **QUICK)
    assert board.best.oof["proba_lost"].mean() > (Y == "lost").mean() + 0.05
    assert board.best.trials()["value"].iloc[0] > 0.7


@pytest.mark.parametrize(
    "options",
    [
        {"families": ["lightgbm"], "space": {"lightgbm": {"objective": "poisson"}}},
        {"families": ["xgboost"], "space": {"xgboost": {"objective": "reg:tweedie"}}},
        {"families": [("mine", harness.Family(PoissonRegressor, {"alpha": harness.Float(0, 1)}))]},
        {"families": [("mine", harness.Family(LGBMRegressor, {"objective": "mape"}))]},
    ],
)
def test_a_loss_of_ones_own_choosing_sees_the_target_in_its_units(run, options):
    board = run(X, y=COUNTS, metric="r2", **QUICK | options)
    assert board.best.recipe.rescale is None and board.best.score > 0.25


def test_the_built_in_losses_leave_the_targets_scale_to_the_search():
    (request,) = requests_for(X.assign(y=COUNTS / 3), {"target": "y", "families": "all"})
    experiment = prepare(request)
    assert all(experiment.space(n, 0).opening.recipe.rescale for n in experiment.catalog.families)


@pytest.mark.parametrize("wrap", [CalibratedClassifierCV, lambda model: model])
def test_a_part_that_is_already_fitted_is_pointed_out(run, wrap):
    frozen = FrozenEstimator(LogisticRegression().fit(X.to_numpy(), Y))
    board = run(X, y=Y, families=[("mine", wrap(frozen))], **QUICK)
    assert "already fitted" in str(board) and board.best.score > 0.7


def test_an_estimator_that_names_columns_is_told_how_to_get_them(run):
    table = X.assign(kind=RANDOM.choice(["p", "q"], 300))
    mine = HistGradientBoostingClassifier(categorical_features=["kind"], max_iter=30)
    with pytest.raises(harness.SettingsError, match="raw=True"):
        run(table, y=Y, families=[("mine", mine)], **QUICK)
    board = run(table, y=Y, families=[("mine", harness.Family(mine, raw=True))], **QUICK)
    with threadpool_limits(1):
        assert_as_scikit_learn(board, mine, table, Y)


def test_an_estimator_that_cannot_be_cloned_is_refused(run):
    mine = pytest.importorskip("catboost").CatBoostClassifier(cat_features=["other"])
    with pytest.raises(harness.SettingsError, match="cannot copy the estimator"):
        run(X, y=Y, families=[("mine", mine)], **QUICK)


def test_a_test_set_of_arrays_brings_its_weights(run):
    weights = RANDOM.exponential(size=300)
    options = {"y": Y[:200], "weight": weights[:200], "families": ["logistic"], **QUICK}
    with pytest.raises(harness.DataError, match=r"\(X, y, weights\)"):
        run(X[:200], test=(X[200:], Y[200:]), **options)
    board = run(X[:200], test=(X[200:], Y[200:], weights[200:]), **options)
    proba = board.best.predict(X[200:])["proba_lost"]
    expected = roc_auc_score(Y[200:] == "lost", proba, sample_weight=weights[200:])
    assert board.table["test_score"].iloc[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"y": pd.to_timedelta(X["signal"] + 5, "h")}, "holds times"),
        ({"y": (X["signal"] + 70).round(3).astype(str) + " kg"}, "without units"),
        ({"y": Y, "metric": "recall"}, "precision with --min-recall"),
        (
            {"y": Y, "metric": make_scorer(hinge_loss, response_method="decision_function")},
            "decision_function",
        ),
        ({"y": Y, "metric": lambda model, X, y: model.score(X, y)}, "predict_proba, not score"),
    ],
)
def test_messages_name_the_cause(run, options, message):
    with pytest.raises(harness.HarnessError, match=message):
        run(X, families=["tree"], **QUICK | options)


def test_precision_of_many_classes_needs_no_threshold(run):
    y, mine = pd.qcut(X["signal"] + X["other"], 3, labels=False), LogisticRegression()
    board = run(X[["signal"]], y=y, families=[("mine", mine)], metric="precision_macro", **QUICK)
    assert_as_scikit_learn(board, mine, X[["signal"]], y, "precision_macro")


def test_a_family_with_no_openings_gives_an_optuna_study(run):
    params = {"C": harness.Float(0.01, 10, log=True), "max_iter": harness.Int(50, 90)}
    families = [("mine", harness.Family(LogisticRegression, params))]
    board = run(X, y=Y, families=families, folds=3, trials=7)
    assert len(board.study("mine").trials) == len(board["mine"].trials()) == 7
