"""Trials are compared on as many inner folds as it takes, and by a stand-in if one is declared."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.metrics import roc_auc_score

import harness
from harness import sweeps
from harness.search import shortcuts

ROWS = 8000


def linear_table(rows=ROWS, cut=0.0, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=[*"abc"])
    return table.assign(y=(table["a"] + random.normal(size=rows) > cut).astype(int))


def folds_raced(board):
    """By the outer tunings, and by the final one."""
    is_final = board.trials["fold"].isna()
    return tuple(board.trials["inner_folds"][is_final == each].max() for each in (False, True))


@pytest.mark.parametrize(
    "table, options, expected",
    [
        (linear_table(), {}, (2, 5)),
        (linear_table(3000), {}, (4, 5)),
        (linear_table(cut=2.3), {}, (4, 5)),  # one row in twenty is positive
        (linear_table().assign(g=np.arange(ROWS) % 40), {"group": "g"}, (4, 5)),
        (linear_table().assign(w=np.resize([30, 1, 1, 1, 1], ROWS)), {"weight": "w"}, (4, 5)),
        (linear_table(), {"rows": "ordered"}, (4, 5)),
        (pd.concat([linear_table(800)] * 10), {}, (4, 5)),
        (linear_table().assign(g=np.r_[:7500, np.arange(500) % 5]), {"group": "g"}, (4, 5)),
        (linear_table(), {"inner_folds": 3}, (3, 3)),
    ],
    ids=[
        "plenty",
        "small",
        "rare class",
        "few groups",
        "weights",
        "stretches",
        "copies",
        "five heavy groups",
        "asked for",
    ],
)
def test_two_inner_folds_do_only_where_they_hold_enough(run, table, options, expected):
    board = run(table, target="y", families="gaussian_nb", trials=2, **options)
    assert folds_raced(board) == expected


def test_the_scored_fold_has_no_say_in_how_many_inner_folds_there_are(run):
    table = linear_table().assign(fold=np.arange(ROWS) % 5)
    skewed = table.assign(y=table["y"].where(table["fold"] != 0, (table["b"] > 2.5).astype(int)))
    options = {"target": "y", "families": "tree,logistic", "fold_column": "fold", "trials": 3}
    boards = [run(each, **options) for each in (table, skewed)]
    first, second = (each.folds.query("fold == 0")["recipe"].tolist() for each in boards)
    assert first == second
    assert boards[1].trials.query("fold == 0")["inner_folds"].max() == 2


BOOSTERS = [
    (GradientBoostingClassifier(max_leaf_nodes=8, max_depth=None), 2),
    (GradientBoostingClassifier(max_leaf_nodes=8, max_depth=None), 3),
    (HistGradientBoostingClassifier(max_leaf_nodes=8, early_stopping=False), 2),
    (HistGradientBoostingClassifier(max_leaf_nodes=8, early_stopping=False), 3),
    (GradientBoostingRegressor(), 0),
    (HistGradientBoostingRegressor(max_leaf_nodes=8, early_stopping=False), 0),
]


@pytest.mark.parametrize("model, classes", BOOSTERS, ids=lambda each: str(each)[:32])
def test_lightgbm_follows_scikit_learns_own_curve(model, classes, monkeypatch):
    monkeypatch.setattr(sweeps.data, "refit", None)
    X, y = make_classification(3000, 8, n_informative=5, n_classes=classes or 3, random_state=0)
    y = y if classes else y.astype(float)
    ideal = np.eye(classes)[y[1500:]] if classes else y[1500:, None]
    name = "max_iter" if hasattr(model, "max_iter") else "n_estimators"
    grid = [{name: rounds} for rounds in (3, 10, 40)]
    model, data = (
        clone(model).set_params(random_state=0),
        sweeps.SweepData(X[:1500], y[:1500], [X[1500:]]),
    )
    errors = [
        np.square(found - ideal).mean()
        for (found,) in sweeps.boosting_by_lightgbm(clone(model), grid, data)
    ]
    plain = [clone(model).set_params(**each).fit(data.X, data.y) for each in grid]
    expected = [np.square(data.predict(each)[0] - ideal).mean() for each in plain]
    assert errors == pytest.approx(expected, rel=0.06)


def stand_ins(board):
    return {json.loads(text)["shortcut"]["stand_in"] for text in board.trials["search"]}


def test_a_stand_in_only_chooses_and_is_on_record(run):
    table = linear_table(300).assign(fold=np.arange(300) % 4)
    board = run(table, target="y", families="gradient_boosting", fold_column="fold", trials=2)
    assert stand_ins(board) == {"lightgbm"}
    assert "lightgbm" in board.metadata["versions"]
    fold = board.folds.query("family == 'gradient_boosting' and fold == 0").iloc[0]
    model = GradientBoostingClassifier(**json.loads(fold["recipe"])["model"]["params"])
    train, test = table[table["fold"] != 0], table[table["fold"] == 0]
    proba = model.fit(train[[*"abc"]], train["y"]).predict_proba(test[[*"abc"]])
    assert fold["score"] == pytest.approx(roc_auc_score(test["y"], proba[:, 1]))
    assert "lightgbm grew the trees" in harness.write_report(board, "r.html").read_text("utf-8")


@pytest.mark.parametrize(
    "options", [{"space": {"gradient_boosting": {"subsample": [0.5, 1.0]}}}, {"weight": "w"}]
)
def test_no_stand_in_answers_for_given_settings_or_weights(run, options):
    table = linear_table(200).assign(w=np.arange(200) % 7 + 1)
    board = run(table, target="y", families="gradient_boosting", trials=1, **options)
    assert stand_ins(board) == {None}


def test_what_only_the_stand_in_can_take_does_not_win(run):
    table = linear_table(200)
    table.loc[::7, "b"] = np.nan
    space = {"gradient_boosting": {"impute": ["native", "median"]}}
    board = run(table, target="y", families="gradient_boosting", space=space, trials=3)
    assert board.best.params["impute"] == "median"
    assert board.trials["reason"].dropna().str.contains("NaN").all()


def test_without_its_library_the_model_stands_for_itself(run, monkeypatch):
    monkeypatch.setattr(shortcuts, "is_installed", lambda _: False)
    board = run(linear_table(200), target="y", families="gradient_boosting", trials=1)
    assert stand_ins(board) == {None}
    assert board.ranked == ["gradient_boosting"]
