"""Scores, references and delivered recipes, on data whose right answer is known."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import declare, mixed_table, noise_table, params_of, proba_of, run_script
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import cohen_kappa_score, f1_score, make_scorer
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.svm import SVC

from harness.config.studies import requests_for
from harness.search.execute import prepare


@pytest.fixture
def quick(run):
    return lambda table, **options: run(table, **{"target": "y", "workers": 0} | options)


def row(board, family):
    return board.table.set_index("family").loc[family]


def experiment_for(table, **options):
    return prepare(*requests_for(table, {"target": "y"} | options))


THREE_CLASSES = noise_table(3000, 2).assign(y=[0, 0, 0, 1, 1, 2] * 500)


@pytest.mark.parametrize(
    "table, options, expected",
    [
        (noise_table(3000, 2, share=0.3), {"metric": "f1"}, 2 * 0.3 / 1.3),
        (noise_table(3000, 2, share=0.3), {"metric": "f1", "threshold": 0.5}, 2 * 0.3 / 1.3),
        (noise_table(3000, 2, share=0.3), {"metric": "fbeta"}, 5 * 0.3 / 2.2),
        (noise_table(3000, 2, share=0.3), {"metric": "accuracy"}, 0.7),
        (noise_table(3000, 2, share=0.3), {"metric": "cost", "cost_fn": 5}, 0.7),
        (noise_table(3000, 2, share=0.7), {"metric": "cost", "cost_fp": 5}, 0.7),
        (noise_table(3000, 2, share=0.3), {"metric": "f1_macro"}, 0.5),
        (noise_table(3000, 2, share=0.3), {"metric": "specificity", "min_recall": 0.8}, 0.2),
        (noise_table(3000, 2, share=0.3), {"metric": "precision", "min_recall": 0.5}, 0.3),
        (THREE_CLASSES, {"metric": "f1"}, 1 / 3),
        (THREE_CLASSES, {"metric": "accuracy"}, 0.5),
    ],
)
def test_the_baseline_is_the_best_rule_without_features(quick, table, options, expected):
    board = quick(table, families="gaussian_nb", trials=1, **options)
    baseline = row(board, "baseline")["score"]
    assert baseline == pytest.approx(expected, abs=0.03)
    assert board.run.metric.sign * (board.best.score - baseline) < 0.03
    assert board["baseline"].reproduce()


@pytest.mark.parametrize("metric", ["mcc", "balanced_accuracy", make_scorer(cohen_kappa_score)])
@pytest.mark.parametrize("classes", [2, 3])
def test_the_baseline_does_not_guess_where_guessing_gains_nothing(quick, metric, classes):
    table = noise_table(311, 2).assign(y=np.random.default_rng(1).choice(classes, 311))
    board = quick(table, families="gaussian_nb", trials=1, metric=metric)
    chance = 1 / classes if metric == "balanced_accuracy" else 0
    assert row(board, "baseline")["score"] == pytest.approx(chance, abs=1e-9)


def test_the_baseline_guesses_where_a_metric_of_ones_own_rewards_it(quick):
    metric = make_scorer(lambda y, called: f1_score(y, called, average="macro"))
    board = quick(THREE_CLASSES, families="gaussian_nb", trials=1, metric=metric)
    assert row(board, "baseline")["score"] == pytest.approx(1 / 3, abs=0.03)


def rare_positives(rows=1500, classes=2):
    random = np.random.default_rng(0)
    shares = [0.95, 0.05] if classes == 2 else [0.85, 0.1, 0.05]
    y = random.choice(classes, rows, p=shares)
    X = random.normal(size=(rows, 3)) + 1.8 * np.eye(3)[y] * (y > 0)[:, None]
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def test_untuned_gets_the_same_threshold_tuning(quick):
    """With the search pinned to the defaults, tuning has bought nothing."""
    space = {"logistic": {"C": 1.0, "solver": "lbfgs", "scale": "standard", "resample": "none"}}
    board = quick(rare_positives(), families="logistic", metric="f1", space=space, untuned=True)
    assert row(board, "logistic")["untuned_score"] == pytest.approx(board.best.score)
    rows, proba = proba_of(board, "logistic")
    assert f1_score(rare_positives()["y"][rows], proba[:, 1] > 0.5) < board.best.score - 0.03


def test_untuned_is_the_librarys_own_estimator():
    declare(
        "svm",
        """
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.svm import SVC
        from harness import Family, Float, Step
        inner = Step(SVC, C=Float(10, 100), kernel="poly")
        family = Family(CalibratedClassifierCV, {"estimator": inner, "ensemble": False})
        """,
    )
    experiment = experiment_for(noise_table(3000, 2))
    ours = {"random_state", "n_jobs", "verbosity", "device", "deterministic", "force_col_wise"}
    for family in set(experiment.catalog.families) - {"svm"}:
        assert set(experiment.space(family, 0).untuned().model["params"]) <= ours
    build, untuned = experiment.catalog.registry.build, experiment.space("svm", 0).untuned()
    seed = experiment.seed_of("svm")
    assert repr(build(untuned.model)) == repr(CalibratedClassifierCV(SVC(random_state=seed)))
    boosting = build(experiment.space("gradient_boosting", 0).untuned().model)
    assert boosting.early_stopping == HistGradientBoostingClassifier().early_stopping


def test_an_untuned_fit_that_fails_says_why(quick):
    declare(
        "sgd",
        """
        from sklearn.linear_model import SGDClassifier
        from harness import Family
        family = Family(SGDClassifier, {"loss": "log_loss"})
        """,
    )
    found = row(quick(noise_table(60, 2), families="sgd", trials=1, untuned=True), "sgd")
    assert (found["status"], pd.isna(found["untuned_score"])) == ("ok", True)
    assert "predict_proba" in found["untuned_reason"]


@pytest.mark.parametrize(
    "family, option, classes",
    [
        ("extra_trees", "weights", 2),
        ("extra_trees", "weights", 3),
        ("random_forest", "oversample", 2),
        ("knn", "smote", 2),
    ],
)
def test_rebalancing_leaves_probabilities_true_for_any_model(quick, family, option, classes):
    table = rare_positives(classes=classes)
    fixed = {"n_estimators": 20, "min_samples_split": 2} if family != "knn" else {"n_neighbors": 3}
    board = quick(
        table, families=family, folds=4, trials=2, space={family: fixed | {"resample": option}}
    )
    rates = np.bincount(table["y"]) / len(table)
    assert proba_of(board, family)[1].mean(axis=0) == pytest.approx(rates, rel=0.2)
    new = rare_positives(4000, classes)
    for number in (0, 1):  # the winner, and a loser that can be exported too
        predicted = board[family].trial(number).predict(new).filter(like="proba_").mean()
        assert list(predicted) == pytest.approx(rates, rel=0.25)
    assert board[family].reproduce()


@pytest.mark.parametrize(
    "rows, options", [(2200, {}), (2501, {}), (2200, {"time": "t"}), (2700, {"time": "t"})]
)
def test_every_fold_searches_the_algorithm_that_is_delivered(rows, options):
    table = noise_table(rows, 2).assign(t=np.arange(rows))
    experiment = experiment_for(table, families="gradient_boosting", **options)
    spaces = [experiment.space("gradient_boosting", n) for n in range(len(experiment.plan.folds))]
    assert len({space.opening.recipe.model["call"] for space in spaces}) == 1


def test_the_final_space_is_one_that_was_scored():
    """All rows together have more levels, and so more columns, than any fold's."""
    declare(
        "either",
        """
        from sklearn.naive_bayes import BernoulliNB, GaussianNB
        from harness import Family, When
        family = Family(When(lambda data: data.most_levels > 55, BernoulliNB, GaussianNB))
        """,
    )
    table = noise_table(120, 2).assign(level=[f"l{n}" for n in range(60)] + ["l0"] * 60)
    experiment = experiment_for(table, families="either")
    models = [experiment.space("either", n).opening.recipe.model["call"] for n in range(6)]
    assert set(models) == {"sklearn.naive_bayes.GaussianNB"}


def checkerboard(rows=600):
    table = noise_table(rows, 2)
    return table.assign(y=(np.sin(3 * table["x0"]) + table["x1"] / 2 > 0).astype(int))


@pytest.mark.parametrize(
    "space",
    [
        {"n_estimators": {"low": 2, "high": 300}},
        {"n_estimators": [2, 3, 4, 5, 300]},
        {"n_estimators": [2, 300], "boosting_type": "dart"},
    ],
)
def test_the_search_sees_the_rounds_that_were_set(quick, space):
    space = {"lightgbm": space | {"num_leaves": 2, "learning_rate": 0.05}}
    board = quick(checkerboard(), families="lightgbm", trials=1, folds=4, space=space)
    assert min(params["n_estimators"] for params in params_of(board, "lightgbm")) > 150


def test_a_small_budget_tries_each_value_that_was_set(quick):
    space = {"random_forest": {"n_estimators": [2, 12, 30], "criterion": ["gini", "entropy"]}}
    options = {"split_column": "part", "inner_folds": 2, "trials": 4, "space": space}
    table = checkerboard(300).assign(part=["train", "train", "test"] * 100)
    board = quick(table, families="random_forest", **options)
    tried = pd.DataFrame(params_of(board, "random_forest"))
    assert (set(tried["n_estimators"]), tried["criterion"].nunique()) == ({2, 12, 30}, 2)
    assert not board.trials["is_rough"].any()  # rough forests would all have had 16 trees or fewer


def test_a_real_range_on_a_swept_parameter_is_swept(quick):
    space = {"logistic": {"C": {"low": 1e-6, "high": 1, "log": True}}}
    board = quick(
        mixed_table(text=False), families="logistic", trials=1, metric="log_loss", space=space
    )
    swept = [point["params"]["C"] for point in json.loads(board.trials["sweep"][0])]
    assert (swept[0], swept[-1]) == (1e-6, 1)
    assert board.best.params["C"] > 0.01


def test_sweeps_inside_steps_are_swept_in_every_trial(quick):
    declare(
        "svm",
        """
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.svm import SVC
        from harness import Family, Step, Sweep
        inner = Step(SVC, gamma=Sweep(1e-3, 3.0))
        params = {"estimator": inner, "cv": 2, "ensemble": False}
        family = Family(CalibratedClassifierCV, params, stages=["narrow"])
        """,
    )
    declare(
        "narrow",
        """
        from sklearn.feature_selection import SelectKBest
        from harness import Stage, Step, Sweep
        stage = Stage("features", {"best": Step(SelectKBest, k=Sweep(1, 2))})
        """,
        "preprocessing",
    )
    table = checkerboard(400)
    board = quick(table, families="svm", trials=1)
    assert len(json.loads(board.trials["sweep"][0])) == 4
    assert (board.best.params["estimator.gamma"], board.best.params["narrow.best.k"]) == (3.0, 2)
    plain = CalibratedClassifierCV(SVC(gamma=3.0), cv=2, ensemble=False)
    folds = PredefinedSplit(board.splits["fold"])
    scores = cross_val_score(plain, table[["x0", "x1"]], table["y"], cv=folds, scoring="roc_auc")
    assert board.best.score == pytest.approx(scores.mean())
    assert board.best.reproduce()


def test_a_class_that_only_the_test_rows_have_gets_probability_zero(quick):
    table = mixed_table(classes=[*"acd"], text=False).assign(
        part=["train", "train", "train", "test"] * 40
    )
    table.loc[[3, 7], "y"] = "b"
    board = quick(table, families="logistic", trials=1, split_column="part")
    rows, scored = proba_of(board, "logistic")
    predicted = board.best.predict(table.loc[rows]).filter(like="proba_")
    assert list(predicted) == ["proba_a", "proba_b", "proba_c", "proba_d"]
    assert np.allclose(predicted, scored) and not predicted["proba_b"].any()


def by_level(rates, rows, seed=0):
    """A table whose level sets each class's probability, and those probabilities."""
    random = np.random.default_rng(seed)
    levels = random.integers(0, len(rates), rows)
    true = np.array(rates)[levels]
    y = (random.random((rows, 1)) > true.cumsum(axis=1)).sum(axis=1)
    return pd.DataFrame({"level": np.array([*"abcdefgh"])[levels], "y": y}), true


@pytest.mark.parametrize(
    "rates, metric",
    [
        ([[0.1, 0.9], [0.85, 0.15], [0.85, 0.15]], "auc"),
        ([[0.1, 0.9], [0.85, 0.15], [0.85, 0.15]], "f1"),
        ([[0.4, 0.6], *[[0.98, 0.02]] * 7], "auc"),
        ([*[[0.8, 0.1, 0.1]] * 3, [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]], "auc"),
    ],
)
def test_a_penalty_that_the_metric_cannot_see_leaves_probabilities_true(quick, rates, metric):
    (table, _), (new, true) = by_level(rates, 600), by_level(rates, 200, seed=1)
    space = {"logistic": {"C": [0.001, 0.002], "resample": "none"}}
    model = quick(table, families="logistic", metric=metric, space=space).best
    assert np.abs(model.fitted.predict_proba(new) - true).mean() < 0.04
    assert model.reproduce()


def test_a_penalty_that_the_user_fixed_is_left_as_it_is(quick):
    table, _ = by_level([[0.1, 0.9], [0.85, 0.15]], 300)
    board = quick(table, families="logistic", trials=1, space={"logistic": {"C": 0.001}})
    assert np.ptp(board.best.fitted.predict_proba(table)[:, 1]) < 0.1


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_neighbours_that_tie_do_not_follow_the_order_of_a_sorted_table(quick, task):
    table, _ = by_level([[0.7, 0.3], [0.5, 0.5], [0.3, 0.7]], 900)
    board = quick(table.sort_values("y"), families="knn", task=task)
    for answers in (board.best.predict(table), board.best.oof):
        assert answers.iloc[:, -1].mean() == pytest.approx(0.5, abs=0.08)
    assert board.best.reproduce()
    table.to_csv("new.csv", index=False)
    assert np.allclose(run_script(board.best, "new.csv"), board.best.predict(table))
