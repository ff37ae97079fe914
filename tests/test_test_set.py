"""A test set, later labelled files, and results in hand."""

import inspect

import numpy as np
import optuna
import pandas as pd
import pytest
from helpers import TASKS, assert_same_results, cli, mixed_table, results, task_table
from sklearn import metrics
from sklearn.inspection import permutation_importance

import harness
from harness.config.options import Settings
from harness.results.comparison import Comparison

QUICK = {"target": "y", "workers": 0, "trials": 2, "folds": 3}
FAMILIES = "logistic,linear,lightgbm"


@pytest.mark.parametrize("task, metric", [("classification", "f1"), ("regression", "rmse")])
def test_test_scores_are_the_delivered_models_and_change_no_choice(run, task, metric):
    train, test = (task_table(task, seed=seed, awkward=True) for seed in (0, 1))
    test.to_csv("test.csv", sep=";", decimal=",", date_format="%d.%m.%Y %H:%M", index=False)
    options = QUICK | {"families": FAMILIES, "metric": metric}
    board, plain = run(train, test="test.csv", on_dask=True, **options), run(train, **options)
    for ours, theirs in zip(results(board), results(plain), strict=True):
        others = ours.columns.drop("test_score", errors="ignore")
        pd.testing.assert_frame_equal(ours[others], theirs[others], check_exact=True)
    for row in board.table.query("status == 'ok'").itertuples():
        predicted = board[row.family].predict(test)["predicted"]
        if task == "regression":
            expected = metrics.root_mean_squared_error(test["y"], predicted)
        else:
            expected = metrics.f1_score(test["y"], predicted, pos_label="yes")
        assert row.test_score == pytest.approx(expected), row.family
        assert board[row.family].score(test) == pytest.approx(expected)
    assert board.best.score(test.drop(columns="y"), test["y"]) == board.best.score("test.csv")


def test_another_test_set_gets_no_score_from_the_cache(run):
    options = QUICK | {"families": "logistic", "out": "out"}
    test = mixed_table(seed=1)
    flipped = test.assign(y=np.where(test["y"] == "no", "YES", "No"))
    first, second = (
        run(mixed_table(), test=t, **options).table["test_score"][0] for t in (test, flipped)
    )
    assert first > 0.8 and second == pytest.approx(1 - first)


@pytest.mark.parametrize(
    "test, message",
    [
        (mixed_table(seed=1).drop(columns="y"), "lacks the target"),
        (mixed_table(seed=1).drop(columns="b"), "lacks 'b'"),
        (mixed_table(seed=1, classes=("no", "maybe")), "'maybe' are not among"),
        (mixed_table(seed=1).query("y == 'no'"), "only one class"),
        (mixed_table()[:50], "Every row of the test set is in the training data"),
    ],
)
def test_a_bad_test_set_is_refused(run, test, message):
    with pytest.raises(harness.DataError, match=message):
        run(mixed_table(), test=test, **QUICK)


def test_the_command_line_takes_a_test_set_only_as_one():
    for seed, name in enumerate(["train.csv", "test.csv"]):
        mixed_table(seed=seed, text=False).to_csv(name, index=False)
    options = ["--target", "y", "--families", "tree", "--workers", 0, "--trials", 1]
    mistaken = cli("run", "train.csv", "test.csv", *options)
    assert mistaken.returncode == 2 and "run train.csv --test test.csv" in mistaken.stderr
    assert cli("run", "train.csv", "--test", "test.csv", *options).returncode == 0
    scored = cli("score", "train", "test.csv")
    assert f"auc {harness.load('train').table['test_score'][0]:.4f}" in scored.stdout
    with pytest.warns(UserWarning, match="is in the training data"):
        harness.load("train").best.score("train.csv")


@pytest.mark.parametrize("task", TASKS)
def test_out_of_fold_predictions_are_on_the_callers_index(run, task):
    table = task_table(task, awkward=True).sample(frac=1, random_state=0)
    table = table.set_index(table["id"].str.upper().rename("key"))
    table.iloc[4, -1] = None
    board = run(table, families=FAMILIES, repeats=2, **QUICK)
    oof = harness.load(board.folder).best.oof
    assert oof.index.equals(table.index.delete(4))
    assert list(oof) == list(board.best.predict(table))
    assert list(oof["id"].str.upper()) == list(oof.index)
    rows = board.splits.query("repeat == 0 and fold == 1")["row"]
    train = table.drop(table.index[rows]).dropna(subset="y")
    fold = board.best.fold(1).pipeline().fit(train, train["y"])
    assert list(oof["predicted"][table.index[rows]]) == list(fold.predict(table.iloc[rows]))


@pytest.mark.parametrize("family, scale", [("logistic", "log"), ("xgboost", None)])
def test_feature_names_flow_through_a_pipeline_with_a_threshold(run, family, scale):
    table = mixed_table(300).assign(noise=np.random.default_rng(1).normal(size=300))
    space = {family: {"scale": scale}} if scale else {}
    model = run(table, metric="f1", families=family, space=space, **QUICK).best
    X = table.drop(columns="y")
    names = list(model.fitted[:-1].get_feature_names_out())
    assert {"numeric__b", "categorical__level_p"} <= set(names)
    features = model.features(X)
    assert list(features) == names and model.recipe.threshold
    inner = model.estimator.predict_proba(features.to_numpy(dtype=float))
    assert inner == pytest.approx(model.fitted.predict_proba(X))
    assert np.array_equal(model.fitted.predict(X.to_numpy()), model.fitted.predict(X))
    found = permutation_importance(model.fitted, X, table["y"], random_state=0, n_repeats=2)
    assert (
        X.columns[found.importances_mean.argmax()] != "noise" and found.importances_mean.max() > 0
    )


class Lowest(optuna.samplers.RandomSampler):
    def sample_independent(self, study, trial, name, distribution):
        if name == "min_samples_leaf":
            return 40 + trial.number
        return super().sample_independent(study, trial, name, distribution)


def test_a_users_sampler_draws_the_trials_whatever_the_workers(run):
    options = {"target": "y", "families": "tree,lightgbm", "trials": 4, "folds": 3}
    table = mixed_table(text=False)
    board = run(table, sampler=Lowest(), on_dask=True, **options)
    leaves = [board["tree"].trial(n).params["min_samples_leaf"] for n in range(1, 4)]
    assert min(leaves) > 40 and board.metadata["settings"]["sampler"] == "Lowest"
    assert_same_results(board, run(table, sampler=Lowest(), workers=0, **options))
    named = run(table, sampler="random", workers=0, **options)
    assert set(named.trials["sampler"]) == {"opening", "sampler"}


def test_every_public_signature_can_be_shown():
    public = [getattr(harness, name) for name in harness.__all__]
    public += [Comparison, *(getattr(harness.sweeps, name) for name in harness.sweeps.__all__)]
    members = [each for kind in filter(inspect.isclass, public) for each in vars(kind).values()]
    functions = list(filter(inspect.isfunction, public + members))
    assert {harness.local_cluster, harness.Leaderboard.study} <= set(functions)
    for function in functions:
        inspect.signature(function)  # evaluates the annotations, and raises at a late import


def test_every_option_is_in_the_signature_and_the_help():
    assert set(Settings.model_fields) < set(inspect.signature(harness.run).parameters)
    assert all(f"\n    {name}: " in harness.run.__doc__ for name in Settings.model_fields)


@pytest.mark.parametrize(
    "data, options, message",
    [
        ("iris", {"cv": 3}, "called 'folds'"),
        ("iris", {"scoring": "f1"}, "called 'metric'"),
        ("iris", {"n_jobs": 2}, "called 'workers'"),
        ("iris", {"random_state": 0}, "called 'seed'"),
        ("https://example.invalid/t.csv", {}, "Download the file"),
        ("postgresql://me:secret@example.invalid/db", {}, "read_sql"),
        ("shop.sqlite", {}, "read_sql"),
    ],
)
def test_habits_from_other_libraries_get_an_answer(data, options, message):
    with pytest.raises(harness.SettingsError, match=message) as raised:
        harness.run(data, **options)
    assert "secret" not in str(raised.value)
