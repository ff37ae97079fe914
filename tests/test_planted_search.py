"""Signals known to be there, which the search must find where its shortcuts switch on."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import declare, noise_table, params_of
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import harness
from harness import fidelity
from harness.search import tuning
from harness.search.journal import rebuild_study
from harness.space.catalog import Catalog
from harness.space.openings import Openings


def searched(table, family, **options):
    """On one hold-out split, whose test rows are every fourth."""
    parts = np.where(np.arange(len(table)) % 4 == 0, "test", "train")
    options = {"untuned": False, "inner_folds": 3, "workers": 0, "quiet": True} | options
    table = table.assign(part=parts)
    return harness.run(table, target="y", families=family, split_column="part", **options)


def with_labels(table, odds):
    """The table, and the test rows' AUC under the true odds."""
    y = (np.random.default_rng(1).random(len(table)) < expit(odds)).astype(int)
    return table.assign(y=y), roc_auc_score(y[::4], odds[::4])


def lower(monkeypatch, family, name, value):
    module = Catalog.load(families=[family]).declarations["models", family].module
    monkeypatch.setattr(module, name, value)


@pytest.fixture
def small_samples(monkeypatch):
    monkeypatch.setattr(fidelity, "LARGE_ROWS", 2000)
    monkeypatch.setattr(tuning, "SAMPLE_FROM_ROWS", 2000)
    monkeypatch.setattr(tuning, "SAMPLE_ROWS", 400)


def many_small_effects(rows=12_000):
    """One for each cell of a 6 x 6 x 6 grid, of which a sample sees too little."""
    random = np.random.default_rng(0)
    cells, x = random.integers(0, 6, (rows, 3)), random.choice([-1, 1], rows)
    table = pd.DataFrame(cells, columns=[*"abc"]).assign(x=x)
    return with_labels(table, 1.5 * x + random.normal(0, 1.5, (6, 6, 6))[*cells.T])


@pytest.mark.parametrize("family", ["lightgbm", "xgboost", "gradient_boosting"])
def test_a_booster_gets_the_capacity_that_all_rows_can_use(family, small_samples):
    table, ceiling = many_small_effects()
    board = searched(table, family, trials=2, numeric=[*"abc"])  # or they are tried as codes too
    assert board.best.score > ceiling - 0.04
    assert board.trials["chosen"].tolist() == [False, False, True]
    assert family != "lightgbm" or board.best.reproduce()


def test_a_sample_alone_would_miss_that_capacity(small_samples, monkeypatch):
    monkeypatch.setattr(Openings, "at_full_size", lambda _: [])
    table, ceiling = many_small_effects()
    assert searched(table, "lightgbm", trials=2).best.score < ceiling - 0.04


def test_a_deep_tree_drops_a_target_encoding_that_is_noise(small_samples):
    random = np.random.default_rng(0)
    cells, shops = random.integers(0, 6, (16_000, 3)), random.integers(0, 200, 16_000)
    table = pd.DataFrame(cells, columns=[*"abc"]).assign(shop=[f"shop {n}" for n in shops])
    table, ceiling = with_labels(table, random.normal(0, 1.5, (6, 6, 6))[*cells.T])
    board = searched(table, "tree", trials=1, numeric=[*"abc"])
    assert [params["encode"] for params in params_of(board, "tree")] == ["target", "onehot"]
    assert board.best.params["encode"] == "onehot" and board.best.score > ceiling - 0.03


def test_a_large_model_loses_where_the_signal_is_simple(small_samples):
    table = noise_table(6000, 4)
    table, ceiling = with_labels(table, table["x0"].to_numpy())
    board = searched(table, "lightgbm", trials=1)
    assert board.trials["state"].tolist() == ["complete", "pruned"]
    assert board.best.score > ceiling - 0.01


def test_a_study_that_sets_the_capacity_keeps_it_at_full_size(small_samples):
    space = {"lightgbm": {"num_leaves": [3, 5]}}
    board = searched(many_small_effects(4000)[0], "lightgbm", trials=1, space=space)
    assert {params["num_leaves"] for params in params_of(board, "lightgbm")} == {3}


def blobs(rows):
    """Two classes in 60 clusters, which take all of 16 dimensions to tell apart."""
    random = np.random.default_rng(0)
    cluster = random.integers(0, 60, rows)
    X = random.normal(size=(60, 16))[cluster] + random.normal(0, 0.8, (rows, 16))
    return pd.DataFrame(X).add_prefix("x").assign(y=cluster % 2)


def plain_accuracy(model, table):
    X, is_test = table.drop(columns="y"), table.index % 4 == 0
    fitted = make_pipeline(StandardScaler(), model).fit(X[~is_test], table["y"][~is_test])
    return fitted.score(X[is_test], table["y"][is_test])


def factors_among_noise(rows):
    """The class is a product of two factors, each measured four times, beside 24 idle columns."""
    random = np.random.default_rng(0)
    factors = random.normal(size=(rows, 2))
    measured = factors.repeat(4, axis=1) + random.normal(0, 1, (rows, 8))
    X = np.hstack([measured, random.normal(size=(rows, 24))])
    return pd.DataFrame(X).add_prefix("x").assign(y=factors.prod(axis=1) > 0)


@pytest.mark.parametrize(("world", "best"), [(factors_among_noise, "pca"), (blobs, "none")])
def test_knn_on_a_large_table_projects_only_where_that_helps(
    world, best, monkeypatch, small_samples
):
    lower(monkeypatch, "knn", "MOST_EXACT_ROWS", 1000)
    board = searched(world(4000), "knn", trials=1)
    assert set(board.trials["params"].map(lambda p: json.loads(p)["project"])) == {"none", "pca"}
    recipes = board.folds.query("family == 'knn'")["recipe"]
    assert {json.loads(each)["params"]["project"] for each in recipes} == {best}


def test_knn_on_a_large_table_is_as_good_as_an_exact_search(monkeypatch):
    lower(monkeypatch, "knn", "MOST_EXACT_ROWS", 1000)
    table, space = blobs(6000), {"knn": {"cell_rows": 50}}  # a tenth of the rows in a cell
    board = searched(table, "knn", trials=1, metric="accuracy", space=space)
    assert board.best.recipe.model["call"].endswith("CellNeighborsClassifier")
    assert board.best.score > plain_accuracy(KNeighborsClassifier(12), table) - 0.01
    script = {}
    exec(board.best.script(), script)
    exported = script["build_pipeline"]().fit(
        table[table.index % 4 > 0], table["y"][table.index % 4 > 0]
    )
    assert exported.score(table[::4], table["y"][::4]) == pytest.approx(board.best.score)
    assert board.best.reproduce()


def test_the_svm_keeps_a_curved_border_on_a_large_table(monkeypatch):
    lower(monkeypatch, "svm", "MOST_EXACT_ROWS", 1000)
    table = noise_table(2000, 3).eval("y = x0 * x1 > 0").astype({"y": int})
    board = searched(table, "svm", trials=1, metric="accuracy")
    assert board.best.recipe.model["call"].endswith("LinearSVC")
    assert board.best.score > plain_accuracy(SVC(), table) - 0.02


OWN_SVM = """
from sklearn.svm import SVC
from harness import Family, Float
family = Family(SVC, {{"C": Float(1e-3, 1e3, log=True), "gamma": Float({gamma}, log=True)}})
"""


def test_a_users_family_is_tuned_as_well_as_by_a_grid():
    """The signal is too fine for the library's `gamma`, and for the middle of the range."""
    declare("own", OWN_SVM.format(gamma="1e-5, 100"))
    table = noise_table(600, 2).eval("y = sin(3 * x0) * sin(3 * x1) > 0").astype({"y": int})
    board = searched(table, "own", metric="accuracy", untuned=True)
    grid = {"C": np.logspace(0, 2, 3), "gamma": np.logspace(-2, 2, 5)}
    by_grid = plain_accuracy(
        GridSearchCV(SVC(), grid, cv=PredefinedSplit(np.arange(450) % 3)), table
    )
    assert board.best.score > by_grid - 0.03 > board.table["untuned_score"][0] + 0.1
    assert board.table["settings"][0] >= 25
    assert board.best.reproduce()
    assert len(board.study("own").trials) == 5


def test_a_users_family_tries_its_librarys_defaults_though_they_are_out_of_range():
    declare("own", OWN_SVM.format(gamma="50, 1000"))
    board = searched(blobs(600), "own", metric="accuracy", untuned=True)
    assert {"C": 1.0} in [point["params"] for point in json.loads(board.trials["sweep"][0])]
    assert params_of(board, "own")[0]["gamma"] == board.best.params["gamma"] == "scale"
    assert board.best.score > board.table["untuned_score"][0] - 0.03 > 0.6


@pytest.mark.parametrize(
    ("model", "ranges", "default"),
    [
        ("svm.SVC", '{"gamma": Float(50, 1000)}', {"gamma": "scale"}),
        ("svm.SVC", '{"C": Float(5, 100, log=True)}', {"C": 1.0}),
        ("tree.DecisionTreeClassifier", '{"max_depth": Int(1, 2)}', {"max_depth": None}),
    ],
)
def test_a_default_out_of_range_reaches_the_study_and_the_report(model, ranges, default):
    imports = "from sklearn import svm, tree\nfrom harness import Family, Float, Int"
    declare("own", f"{imports}\nfamily = Family({model}, {ranges})")
    table = noise_table(200, 2).eval("y = x0 * x1 > 0").astype({"y": int})
    board = searched(table, "own", metric="accuracy", trials=10)
    rows = board.trials.head(1).assign(params=json.dumps(default))  # whichever value won its sweep
    [trial] = rebuild_study("own", board.run.metric, rows).trials
    assert (trial.params, trial.user_attrs["settings"]) == ({}, default)
    assert len(board.study("own").trials) == len(board.trials)
    assert "How its search went" in harness.write_report([board], "report.html").read_text()


def test_a_studys_range_is_never_left():
    declare("own", OWN_SVM.format(gamma="1e-3, 10"))
    board = searched(blobs(200), "own", space={"own": {"C": {"low": 5.0, "high": 50.0}}})
    swept = [p["params"] for sweep in board.trials["sweep"] for p in json.loads(sweep)]
    assert all(5 <= params.get("C", 5) <= 50 for params in swept + params_of(board, "own"))


def many_levels(rows=6000):
    random = np.random.default_rng(0)
    level = random.integers(0, 200, rows)
    table = noise_table(rows, 3).assign(level=[f"l{each}" for each in level])
    return with_labels(table, random.normal(0, 1.3, 200)[level])[0]


@pytest.mark.parametrize("family", ["tree", "lightgbm"])
def test_trees_find_a_category_of_many_levels_at_once_among_related_rows(family):
    table = many_levels()
    rates, test = table[table.index % 4 > 0].groupby("level")["y"].mean(), table[::4]
    board = searched(table.assign(site=table.index % 400), family, trials=1, group="site")
    assert board.best.score > roc_auc_score(test["y"], test["level"].map(rates)) - 0.03


def test_the_inner_folds_refuse_a_target_encoding_that_relatives_flatter():
    """A level is a subject, whose label it gives away in training and not on new subjects."""
    random, subject = np.random.default_rng(0), np.arange(2400) % 240
    y = random.integers(0, 2, 240)[subject]
    table = pd.DataFrame({"x": random.normal(1.5 * y), "site": subject, "y": y})
    table["level"] = [f"l{each}" for each in subject]
    board = searched(table, "tree", trials=2, group="site", keep="level")
    assert [params["encode"] for params in params_of(board, "tree")] == ["target", "onehot"]
    assert board.best.params["encode"] == "onehot"


def test_the_log_of_a_skewed_target_is_tried_early():
    table = noise_table(600, 3)
    noise = np.random.default_rng(1).normal(0, 0.05, 600)
    board = searched(table.assign(y=np.exp(table.eval("x0 + x1 / 2") + noise)), "linear", trials=2)
    assert board.best.params["target"] == "log"
    assert board.table["r2"][0] > 0.97
