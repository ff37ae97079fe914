"""Scorers and users' own metrics, against scikit-learn and against answers known beforehand."""

import numpy as np
import pandas as pd
import pytest
from helpers import cli, declare, mixed_table, proba_of, task_table
from sklearn import metrics
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import get_scorer, make_scorer
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline

import harness

QUICK = {"target": "y", "workers": 0, "trials": 2, "folds": 3}
PROFIT = '''
import numpy as np
from harness import Metric

def profit(actual, predicted, rows, sample_weight=None):
    """Interest on the loans that are repaid, less the loans that are lost."""
    gains = np.where(actual == "lost", -1, 0.1) * rows["amount"] * (predicted == "repaid")
    return np.average(gains, weights=sample_weight)

metric = Metric(profit, needs="labels", columns=["amount"])
'''


def loans(rows=3000, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=rows)
    is_lost = random.random(rows) < 1 / (1 + np.exp(2 - 1.5 * x))
    amount = random.integers(1, 30, rows) * 100
    return pd.DataFrame({"x": x, "amount": amount, "y": np.where(is_lost, "lost", "repaid")})


def by_row_and_column(model, X, y):
    return np.mean((model.predict(X) == y) * X["b"].abs()) + model.predict_proba(X)[:, 1].std()


@pytest.mark.parametrize(
    "task, scorer, name",
    [
        ("classification", "neg_log_loss", "neg_log_loss"),
        ("classification", "f1_weighted", "f1_weighted"),
        ("classification", get_scorer("roc_auc"), "roc_auc"),
        ("classification", make_scorer(metrics.fbeta_score, beta=0.5, pos_label="no"), "fbeta"),
        ("classification", by_row_and_column, "by_row_and_column"),
        ("regression", "neg_mean_absolute_percentage_error", "neg_mean_absolute_percentage_error"),
        ("regression", make_scorer(metrics.max_error, greater_is_better=False), "neg_max_error"),
    ],
)
def test_fold_scores_are_the_scorers_own_of_the_delivered_models(run, task, scorer, name):
    table = task_table(task, text=False)
    board = run(table, metric=scorer, families="gaussian_nb,linear,knn", **QUICK)
    assert board.metric == name and board.table["score"][0] >= board.table["score"][1]
    for family in [*board.ranked, "blend", "baseline"]:
        rows = board.splits.query("fold == 1")["row"]
        train, scored = table.drop(rows), table.loc[rows]
        model = board[family].fold(1).pipeline().fit(train, train["y"])
        stored = board.folds.query("family == @family and fold == 1")["score"].item()
        assert stored == pytest.approx(get_scorer(scorer)(model, scored, scored["y"])), family
    assert board.best.reproduce()
    assert board.comparisons()["score_low"].notna().all()


def test_a_declared_metric_reads_other_columns_and_moves_the_threshold():
    declare("profit", PROFIT, "metrics")
    table = loans()
    table.assign(amount=table["amount"].map("${:,}.00".format)).to_csv("loans.csv", index=False)
    options = "--target y --metric profit --drop amount --families logistic --workers 0 --trials 1"
    done = cli("run", "loans.csv", *options.split())
    assert done.returncode == 0, done.stderr
    board = harness.load("loans")
    # Lending pays while 0.1 (1 - p) > p.
    assert board.table["threshold"][0] == pytest.approx(1 / 11, abs=0.03)
    own = board.predictions.query("family == 'logistic'").join(table["amount"], on="row")
    gains = np.where(own["actual"] == "lost", -1, 0.1) * own["amount"]
    expected = (gains * (own["predicted"] == "repaid")).groupby(own["fold"]).mean().mean()
    assert board.best.score == pytest.approx(expected) and expected > 20
    assert board["baseline"].score == 0  # without features, it is best not to lend
    assert "beats the baseline" in board.verdict
    assert board.best.reproduce()
    assert board.best.score(loans(seed=1)) == pytest.approx(expected, rel=0.35)
    parts = board.by("x", "logistic")
    assert np.average(parts["score"], weights=parts["rows"]) == pytest.approx(expected)


def test_the_cache_follows_the_metrics_code_and_its_columns(run):
    table, options = loans(300), QUICK | {"families": "gaussian_nb", "out": "out", "drop": "amount"}

    def search_score(table, factor):
        def size(actual, proba, rows):
            return factor * float(np.mean(rows["amount"] * (proba - (actual == "lost")) ** 2))

        metric = harness.Metric(size, "probabilities", lower_is_better=True, columns="amount")
        return run(table, metric=metric, **options).table["search_score"][0]

    first = search_score(table, 1)
    assert search_score(table, 2) == pytest.approx(2 * first)
    assert search_score(table.assign(amount=3 * table["amount"]), 1) == pytest.approx(3 * first)


def test_a_run_shows_without_its_metric_and_asks_for_it_to_reproduce(run):
    metric = harness.Metric(lambda a, p: np.abs(a - p).max(), "values", lower_is_better=True)
    table = mixed_table(classes=[1, 2, 3], text=False)
    board = run(table, metric=metric, families="linear,tree", **QUICK)
    assert board.task == "regression"
    assert harness.load(board.folder).format() == board.format()
    with pytest.raises(harness.RunError, match="Give it again"):
        harness.load(board.folder).best.reproduce()
    assert harness.load(board.folder, metric=metric).best.reproduce()


def test_a_scorer_that_is_one_of_ours_needs_no_code_later(run):
    scorer = make_scorer(metrics.log_loss, response_method="predict_proba", greater_is_better=False)
    board = run(mixed_table(text=False), metric=scorer, families="logistic", **QUICK)
    assert board.best.score == pytest.approx(-board.table["log_loss"][0])
    assert harness.load(board.folder).best.reproduce()
    rows, proba = proba_of(board, "logistic", 0)
    expected = metrics.brier_score_loss(mixed_table()["y"][rows] == "yes", proba[:, 1])
    assert board.folds["brier"][0] == pytest.approx(expected)


@pytest.mark.parametrize(
    "metric, message",
    [
        (metrics.f1_score, r"make_scorer\(f1_score\)"),
        (make_scorer(metrics.f1_score), "fails on this data.*pos_label=1"),
        (harness.Metric(max, "labels", columns="amont"), "Unknown column 'amont'"),
        ("r2", "needs numbers for regression"),
        ("roc", "scikit-learn's scorers"),
        (harness.Metric(lambda a, p: np.nan, "labels"), "gives nan"),
    ],
)
def test_mistakes_in_metrics_are_named(run, metric, message):
    with pytest.raises(harness.HarnessError, match=message):
        run(loans(100), metric=metric, families="gaussian_nb", **QUICK)


def test_a_deviance_scores_counts_that_include_zero(run):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.normal(size=150)})
    y = random.poisson(np.exp(X["x"]))
    mine, name = make_pipeline(PoissonRegressor()), "neg_mean_poisson_deviance"
    board = run(X.assign(y=y), families=[("mine", mine)], metric=name, **QUICK)
    folds = PredefinedSplit(board.splits.sort_values("row")["fold"])
    expected = cross_val_score(mine, X, y, scoring=name, cv=folds).mean()
    assert board["mine"].score == pytest.approx(expected)
    row = board.comparisons().iloc[0]
    assert row["score_low"] < expected < row["score_high"]
