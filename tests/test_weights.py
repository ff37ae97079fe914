"""Weights reach fits, scores, thresholds, intervals and scripts."""

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL_FORESTS, TASKS, proba_of, run_script, task_table
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import harness

QUICK = {"target": "y", "weight": "w", "workers": 0, "trials": 1, "folds": 3}


def weighted(task="classification", **options):
    table = task_table(task, text=False, **options)
    return table.assign(w=np.random.default_rng(0).exponential(300, len(table)).round(1))


def two_populations(task, rows=600):
    """The many light rows follow x, and the few heavy ones go against it."""
    random = np.random.default_rng(0)
    x, is_heavy = random.normal(size=rows), np.arange(rows) % 4 == 0
    y = np.where(is_heavy, -x, x) + random.normal(0, 0.3, rows)
    y = y if task == "regression" else y > 0
    return pd.DataFrame({"x": x, "w": np.where(is_heavy, 100, 1), "y": y})


@pytest.mark.parametrize("task", TASKS)
def test_every_family_that_takes_weights_learns_from_the_heavy_rows(run, task):
    metric = "r2" if task == "regression" else "auc"
    board = run(two_populations(task), metric=metric, space=SMALL_FORESTS, **QUICK)
    scores = board.table.set_index("family")["score"].drop(["baseline"])
    assert "knn cannot take weights" in " ".join(board.metadata["notes"])
    chance = 0 if task == "regression" else 0.5
    assert scores.pop("knn") < chance
    scores = scores.drop(["random_forest", "extra_trees"])  # grown to single rows, they vote alike
    assert scores.min() > chance + 0.2, board
    assert board["blend"].reproduce() and board["baseline"].reproduce()


def test_a_fold_is_a_plain_weighted_fit_and_a_weighted_score(run):
    table = weighted()[["b", "c", "w", "y"]]
    space = {"logistic": {"C": 0.05, "scale": "none", "solver": "lbfgs"}}
    board = run(table, families="logistic", space=space, **QUICK)
    rows, proba = proba_of(board, "logistic", 0)
    train, scored = table.drop(rows), table.loc[rows]
    plain = LogisticRegression(C=0.05).fit(train[["b", "c"]], train["y"], train.w / train.w.mean())
    assert proba == pytest.approx(plain.predict_proba(scored[["b", "c"]]), abs=1e-6)
    expected = metrics.roc_auc_score(scored["y"], proba[:, 1], sample_weight=scored["w"])
    assert board.folds["score"][0] == pytest.approx(expected)
    assert board.predictions["weight"][: rows.size].tolist() == scored["w"].tolist()


@pytest.mark.parametrize("task, metric", [("classification", "f1"), ("regression", "mae")])
def test_scripts_train_with_the_weights_and_skip_rows_of_none(run, task, metric):
    table = weighted(task)
    table.loc[:9, "w"] = 0
    table.to_csv("t.csv", index=False, sep=";", decimal=",")
    table.drop(columns=["w", "y"]).to_csv("new.csv", index=False, sep=";", decimal=",")
    options = QUICK | {"families": "xgboost,knn,logistic,linear", "metric": metric}
    board = run("t.csv", **options)
    without = run(table[10:].assign(w=table["w"] * 1024), **options)
    assert list(board.table["score"].dropna()) == pytest.approx(
        list(without.table["score"].dropna())
    )
    for row in ("xgboost", "blend"):
        assert board[row].reproduce()
        ours = board[row].predict("new.csv")
        pd.testing.assert_frame_equal(run_script(board[row], "new.csv"), ours, atol=1e-9)
    equal = board["xgboost"].pipeline().fit(table[10:], table["y"][10:], np.ones(150))
    answer = getattr(equal, "predict_proba", equal.predict)
    assert not np.allclose(answer(table), getattr(board["xgboost"].fitted, answer.__name__)(table))


def test_the_threshold_follows_the_weights(run):
    """KNN learns without them, so only its threshold can: a positive row counts four times."""
    random = np.random.default_rng(0)
    x = random.random(4000)
    table = pd.DataFrame({"x": x, "y": random.random(x.size) < x})
    table["w"] = np.where(table["y"], 4, 1)
    board = run(table, families="knn", metric="accuracy", **QUICK)
    assert board.table["threshold"][0] == pytest.approx(1 / 5, abs=0.07)


def test_uneven_weights_widen_the_interval(run):
    table = weighted(rows=900)
    uneven = table.assign(w=np.where(np.arange(900) % 10, 1, 1000))
    found = [
        run(t, families="gaussian_nb", **QUICK).comparisons() for t in (table.assign(w=1), uneven)
    ]
    even, wide = (each["score_high"][0] - each["score_low"][0] for each in found)
    assert wide > 2 * even


@pytest.mark.parametrize("cell, found", [(-1, "has '-1'"), (None, "is blank"), ("x", "has 'x'")])
def test_a_bad_weight_is_named(run, cell, found):
    table = weighted().astype({"w": object})
    table.loc[7, "w"] = cell
    with pytest.raises(harness.DataError, match=f"'w' {found} in row 7"):
        run(table, **QUICK)
