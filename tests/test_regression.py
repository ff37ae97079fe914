"""Quantities: how they are told from classes, read, scored and guarded."""

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL_FORESTS, noise_table, task_table, understood
from sklearn import metrics
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import harness
from harness.errors import DataError
from harness.portable.steps import TargetScale

QUICK = {"target": "y", "workers": 0, "folds": 3}
RANDOM = np.random.default_rng(0)


def test_diabetes_scores_as_plain_ridge_regression_does(run):
    space = {"linear": {"alpha": 10.0, "scale": "standard"}}
    board = run("diabetes", families="linear", space=space, workers=0)
    X, y = load_diabetes(return_X_y=True)
    plain, folds = make_pipeline(StandardScaler(), Ridge(10)), PredefinedSplit(board.splits["fold"])
    scorings = {"rmse": "neg_root_mean_squared_error", "mae": "neg_mean_absolute_error", "r2": "r2"}
    for name, scoring in scorings.items():
        theirs = np.abs(cross_val_score(plain, X, y, cv=folds, scoring=scoring))
        assert list(board.folds.query("family == 'linear'")[name]) == pytest.approx(list(theirs))
    assert board.metric == "rmse" and board["baseline"].score == pytest.approx(y.std(), rel=0.01)
    own = board.predictions.query("family == 'linear' and fold == 0")
    assert list(own["actual"]) == list(y[own["row"]])
    expected = metrics.root_mean_squared_error(own["actual"], own["predicted"])
    assert board.folds["score"][0] == pytest.approx(expected)


@pytest.mark.parametrize(
    "y, options, task",
    [
        (RANDOM.normal(size=400), {}, "regression"),
        (RANDOM.integers(0, 400, 400) * 1000, {}, "regression"),
        (RANDOM.integers(0, 30, 400) / 10, {}, "regression"),
        ([f"${each:,.2f}" for each in RANDOM.random(399) * 9000] + ["N/A"], {}, "regression"),
        (RANDOM.integers(1, 6, 400), {}, "classification"),
        (RANDOM.integers(1, 6, 400) / 2, {}, "classification"),
        (RANDOM.integers(1, 6, 400), {"task": "regression"}, "regression"),
        (RANDOM.integers(1, 6, 400), {"metric": "mae"}, "regression"),
        (RANDOM.integers(0, 30, 400), {"task": "classification"}, "classification"),
        (pd.Categorical(RANDOM.integers(0, 30, 400)), {}, "classification"),
    ],
)
def test_the_target_or_an_option_selects_the_task(y, options, task):
    assert understood(noise_table(400, 2).assign(y=y), **options).schema.target.task == task


@pytest.mark.parametrize(
    "y, options, message",
    [
        (RANDOM.integers(18, 60, 400), {}, "--task regression or --task classification"),
        ([*RANDOM.random(399).round(4).astype(str), "tall"], {}, "but has 'tall'"),
        (RANDOM.normal(size=400), {"metric": "auc"}, "auc is a metric for classification"),
        (RANDOM.normal(size=400), {"calibrate": True}, "--calibrate is for classes"),
        (RANDOM.normal(size=400), {"families": "logistic"}, "logistic: it is for classification"),
    ],
)
def test_what_does_not_suit_a_quantity_is_named(run, y, options, message):
    with pytest.raises(harness.HarnessError, match=message):
        run(noise_table(400, 2).assign(y=y), **QUICK | options)


def test_a_target_with_decimal_commas_and_thousands_reads_like_a_clean_one():
    table = noise_table(100, 2).assign(y=(RANDOM.random(100) * 5000).round(2))
    german = table["y"].map("{:,.2f}".format).str.translate(str.maketrans(",.", ".,"))
    table.assign(y=german).to_csv("t.csv", sep=";", decimal=",", index=False)
    assert list(understood("t.csv").y) == list(table["y"])


@pytest.mark.parametrize("convert", [lambda y: y * 1.8 + 32, np.log, lambda y: (9 / y).round(2)])
def test_the_target_in_other_units_stops_the_run(convert):
    table = task_table("regression", text=False)
    with pytest.raises(DataError, match="'other' is the target"):
        understood(table.assign(other=convert(table["y"])))
    fair = table.assign(other=table["y"] + RANDOM.normal(0, 0.2, len(table)))
    assert "other" in understood(fair).schema.inputs


def test_the_targets_units_change_no_ranking(run):
    table = task_table("regression", text=False)
    options = QUICK | {"trials": 1, "space": SMALL_FORESTS, "untuned": True}
    boards = {
        unit: run(table.assign(y=(table["y"] + shift) * unit), **options)
        for unit, shift in ((1, 0), (2.0**-40, 0), (2.0**30, 0))
    }
    for unit, board in boards.items():
        assert board.ranked == boards[1].ranked
        assert list(board.table["score"] / unit) == pytest.approx(list(boards[1].table["score"]))
        ours, theirs = board.comparisons(), boards[1].comparisons()
        assert list(ours["p_equivalent"]) == pytest.approx(list(theirs["p_equivalent"]), abs=1e-3)
        assert board["blend"].reproduce()


def test_the_search_finds_a_multiplicative_target_and_a_signal_in_text(run):
    table = noise_table(600, 2)
    is_large = RANDOM.random(600) < 0.5
    words = [" ".join(RANDOM.choice(list("abcdefgh"), 5)) for _ in is_large]
    table["note"] = np.where(is_large, "large ", "small ") + pd.Series(words)
    table["y"] = np.exp(table["x0"] + is_large + RANDOM.normal(0, 0.05, 600))
    board = run(table, metric="r2", families="linear,lightgbm", trials=6, **QUICK)
    assert board["linear"].params["target"] == "log"
    assert board["linear"].score > 0.95 and board["lightgbm"].score > 0.75


def test_the_baseline_is_the_constant_that_the_metric_likes(run):
    table = task_table("regression", text=False, rows=161)
    for metric, constant in (("rmse", table["y"].mean()), ("mae", table["y"].median())):
        board = run(table, metric=metric, families="tree", trials=1, **QUICK)
        assert board["baseline"].predict(table)["predicted"][0] == pytest.approx(constant)


def test_groups_and_time_split_a_quantity_too(run):
    table = task_table("regression", text=False).assign(who=np.arange(160) % 20, t=range(160))
    options = QUICK | {"families": "linear", "trials": 1}
    grouped = run(table.drop(columns="t"), group="who", **options)
    assert (grouped.splits.groupby(table["who"])["fold"].nunique() == 1).all()
    timed = run(table.drop(columns="who"), time="t", **options)
    assert timed.splits["fold"].is_monotonic_increasing and timed.splits["row"].min() == 40
    assert grouped.best.reproduce() and timed.best.reproduce()


def test_counts_taken_for_classes_are_pointed_out():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=400), "y": random.poisson(2, 400)})
    assert "--task regression" in " ".join(understood(table).notes)
    assert "--task regression" in " ".join(understood(table.assign(y=table["y"] % 4 / 2)).notes)
    assert not understood(table.assign(y=np.arange(400) % 8), rows="independent").notes


def test_a_logarithm_gives_no_count_below_zero():
    scale = TargetScale(log=True).fit([[0], [0], [3], [40]])
    assert scale.inverse_transform([[-9.0]]) == 0


def test_a_model_that_a_drifting_target_leaves_behind_is_not_recommended(run):
    random, day = np.random.default_rng(0), np.arange(600)
    x = random.normal(size=600)
    table = pd.DataFrame({"day": day, "x": x, "y": 0.15 * day + 12 * x})
    board = run(table, target="y", time="day", families="linear")
    assert "R² is below zero" in board.verdict and "Use " not in board.verdict


def test_subgroups_of_a_target_in_a_currency_are_quarters(run):
    x = np.random.default_rng(0).normal(size=200)
    table = pd.DataFrame({"x": x, "y": [f"${each:,.2f}" for each in 5000 + 900 * (x + x[::-1])]})
    assert len(run(table, target="y", families="tree", trials=1).by("y", "tree")) == 4
