import warnings
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from harness.tasks.classification.measures import Stakes
from harness.tasks.classification.objective import ClassObjective
from harness.tasks.classification.target import Classes
from harness.tasks.metrics import METRICS, reported
from harness.tasks.truth import Truth

REPORTED = reported("classification")


def objective_of(metric, classes=2, positive=1, **options):
    target = Classes("y", "int", {}, list(range(classes)), positive)
    return ClassObjective(METRICS[metric], target, **options)


def by_scikit_learn(y, predicted, proba, positive, weights=None):
    labels = range(proba.shape[1])
    judged = np.unique(y) if positive is None else [positive]
    average = {"average": "macro"} if positive is None else {"pos_label": positive}
    seen = np.union1d(y, predicted) if positive is None else [positive]
    sk = SimpleNamespace(
        **{
            name: partial(getattr(metrics, name), sample_weight=weights)
            for name in metrics.__all__
            if name.endswith(("_score", "_loss", "corrcoef"))
        }
    )
    with warnings.catch_warnings(action="ignore"):
        return {
            "brier": sk.brier_score_loss(y, proba, labels=labels),
            "auc": np.mean([sk.roc_auc_score(y == c, proba[:, c]) for c in judged]),
            "average_precision": np.mean(
                [sk.average_precision_score(y == c, proba[:, c]) for c in judged]
            ),
            "log_loss": sk.log_loss(y, proba, labels=labels),
            "f1": sk.f1_score(y, predicted, **average),
            "f1_macro": sk.f1_score(y, predicted, average="macro"),
            "fbeta": sk.fbeta_score(y, predicted, beta=2, **average),
            "accuracy": sk.accuracy_score(y, predicted),
            "balanced_accuracy": sk.balanced_accuracy_score(y, predicted),
            "mcc": sk.matthews_corrcoef(y, predicted),
            "precision": sk.precision_score(y, predicted, **average),
            "recall": sk.recall_score(y, predicted, **average),
            "specificity": np.mean([sk.recall_score(y != c, predicted != c) for c in seen]),
        }


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(2, 5), st.integers(3, 40), st.booleans())
def test_metrics_equal_scikit_learns_with_ties_and_absent_classes(seed, classes, rows, weighted):
    random = np.random.default_rng(seed)
    y = np.append([0, 1], random.integers(0, classes, rows))
    proba = (
        random.integers(0, 4, (y.size, classes))
        + np.eye(classes)[random.integers(0, classes, y.size)]
    )
    proba /= proba.sum(axis=1, keepdims=True)
    positive = seed % 2 if classes == 2 else None
    weights = random.exponential(size=y.size) if weighted else None
    for name, expected in by_scikit_learn(y, proba.argmax(1), proba, positive, weights).items():
        found = objective_of(name, classes, positive).score(
            Truth(y, weights), np.array([proba, proba])
        )
        assert found == pytest.approx([expected] * 2), name


@pytest.mark.parametrize("is_binary", [True, False])
def test_stored_scores_equal_scikit_learns_on_the_stored_predictions(is_binary, binary, multiclass):
    board = binary if is_binary else multiclass
    folds, code = board.folds.set_index(["family", "fold"]), board.classes.index
    positive = board.positive and code(board.positive)
    for key, own in board.predictions.query("fold < 2").groupby(["family", "fold"]):
        y, predicted = (own[name].map(code).to_numpy() for name in ("actual", "predicted"))
        expected = by_scikit_learn(y, predicted, np.stack(own["proba"].to_list()), positive)
        assert folds.loc[key, "score"] == pytest.approx(expected[board.metric])
        assert list(folds.loc[key, list(REPORTED)]) == pytest.approx(
            [expected[n] for n in REPORTED]
        )
    by_family = board.folds.groupby("family")["score"]
    table = board.table.set_index("family").sort_index()
    assert list(table["score"]) == pytest.approx(list(by_family.mean()))
    assert list(table["score_se"]) == pytest.approx(
        list(by_family.std() * (1 / 4 + 1 / 3) ** 0.5), rel=1e-3
    )


def scores_and_labels(seed=0, rows=300):
    random = np.random.default_rng(seed)
    p = random.beta(1, 3, rows).round(2)
    return (random.random(rows) < p).astype(int), np.column_stack([1 - p, p])


def test_the_tuned_threshold_is_the_best_cut():
    y, proba = scores_and_labels()
    threshold = objective_of("f1").settled_threshold(Truth(y), proba)
    best = max(metrics.f1_score(y, proba[:, 1] >= cut) for cut in np.unique(proba[:, 1]))
    assert metrics.f1_score(y, proba[:, 1] >= threshold) == pytest.approx(best)


def test_a_recall_floor_gives_the_highest_threshold_that_keeps_it():
    y, proba = scores_and_labels()
    threshold = objective_of("auc", min_recall=0.9).settled_threshold(Truth(y), proba)
    assert metrics.recall_score(y, proba[:, 1] >= threshold) >= 0.9
    assert metrics.recall_score(y, proba[:, 1] >= threshold + 0.02) < 0.9


def test_costs_put_the_threshold_where_decision_theory_does():
    y, proba = scores_and_labels(rows=100_000)
    objective = objective_of("cost", stakes=Stakes(cost_fp=1, cost_fn=4))
    assert objective.settled_threshold(Truth(y), proba) == pytest.approx(1 / 5, abs=0.02)


def test_trials_are_not_flattered_by_each_folds_own_best_threshold():
    objective, random = objective_of("accuracy"), np.random.default_rng(0)
    values = []
    for _ in range(100):
        noise = random.random((4, 1, 30, 1))
        evidence = [
            objective.evidence(Truth(np.arange(30) % 2), np.concatenate([1 - p, p], -1))
            for p in noise
        ]
        values.append(objective.values(evidence)[0])
    assert np.mean(values) == pytest.approx(0.5, abs=0.015)
