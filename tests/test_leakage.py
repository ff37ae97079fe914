"""No outer fold may reach a choice that is made for it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import (
    FAMILIES,
    SMALL_FORESTS,
    assert_same_results,
    declare,
    mixed_table,
    noise_table,
    proba_of,
)

import harness
from harness.search import tuning
from harness.search.engine import Engine

FOLD = 1
CHOICES = ["family", "number", "state", "value", "partial_value", "params", "recipe", "sweep"]


def with_folds(table):
    return table.assign(fold=np.arange(len(table)) % 4)


def redrawn(table, columns):
    other = mixed_table(len(table), seed=99, text="note" in table)
    return table.assign(**{c: table[c].where(table["fold"] != FOLD, other[c]) for c in columns})


def choices(board):
    trials = board.trials[board.trials["fold"] == FOLD][CHOICES].reset_index(drop=True)
    recipes = board.folds[board.folds["fold"] == FOLD][["family", "recipe"]]
    return trials.to_csv(), recipes.to_csv(index=False)


def assert_fold_unchanged(board, other, predictions):
    assert (board.table["status"] == "ok").all(), board
    assert choices(board) == choices(other)
    for family in board.table["family"] if predictions else ():
        assert np.array_equal(proba_of(board, family, FOLD)[1], proba_of(other, family, FOLD)[1])
    assert board.trials["value"].sum() != other.trials["value"].sum()  # other folds did change


def test_redrawing_a_fold_changes_nothing_chosen_for_it(run):
    table = with_folds(mixed_table(120, text=False))
    options = {
        "target": "y",
        "fold_column": "fold",
        "metric": "f1",
        "trials": 9,
        "space": SMALL_FORESTS,
    }
    board = run(table, **options)
    assert set(FAMILIES) < set(board.table["family"])
    assert_fold_unchanged(board, run(redrawn(table, ["y"]), **options), predictions=True)
    features = run(redrawn(table, ["a", "b", "c", "level"]), **options)
    assert_fold_unchanged(board, features, predictions=False)


def test_nor_through_text_samples_resampling_or_calibration(run, monkeypatch):
    monkeypatch.setattr(tuning, "SAMPLE_FROM_ROWS", 50)
    monkeypatch.setattr(tuning, "SAMPLE_ROWS", 40)
    for text in (True, False):
        table = with_folds(mixed_table(text=text))
        options = {
            "target": "y",
            "fold_column": "fold",
            "families": "logistic,lightgbm",
            "calibrate": True,
        }
        options["space"] = {"all": {"resample": "smote", "select": "anova"}}
        board = run(table, **options)
        assert text or '"sample": 40' in board.trials["search"][0]
        assert_fold_unchanged(board, run(redrawn(table, ["y"]), **options), predictions=True)
        features = redrawn(table, ["a", "note" if text else "b"])
        assert_fold_unchanged(board, run(features, **options), predictions=False)


def test_nor_through_what_the_labels_say_of_codes_or_of_the_files_order(run):
    """Only the fold's own labels come in runs and follow a code."""
    table = noise_table(2000, 2).assign(shop=np.random.default_rng(0).integers(0, 12, 2000))
    table["fold"] = np.repeat([0, FOLD, 2, 3], [200, 1400, 200, 200])
    is_own = table["fold"] == FOLD
    table[is_own] = table[is_own].sort_values("shop").set_axis(table.index[is_own])
    planted = table.assign(y=table["y"].mask(is_own, table["shop"] % 2))
    options = {"target": "y", "fold_column": "fold", "families": "knn", "trials": 3}
    board, other = run(table, **options), run(planted, **options)
    assert_fold_unchanged(board, other, predictions=True)
    for sign in ("encode_numbers", "Shuffled"):
        assert sign not in board.trials["recipe"].sum()
        assert sign in other.trials["recipe"].sum()


def test_the_redraw_test_catches_a_planted_leak(run, monkeypatch):
    honest = tuning.Tuning._evaluations

    def scoring_the_outer_fold(self, form, splits, keep=None):
        if keep is None:
            splits = [tuning.Split(each.train, each.twin or each.score) for each in splits]
        return honest(self, form, splits, keep)

    monkeypatch.setattr(tuning.Tuning, "_evaluations", scoring_the_outer_fold)
    table = with_folds(mixed_table(text=False))
    options = {"target": "y", "fold_column": "fold", "families": "knn"}
    assert choices(run(table, **options)) != choices(run(redrawn(table, ["y"]), **options))


def test_sharing_fits_changes_no_result(run, monkeypatch):
    options = {"target": "y", "families": "knn,logistic,lightgbm,xgboost", "trials": 3}
    shared, send = run(mixed_table(text=False), **options), Engine._send

    def send_alone(engine, evaluation, priority):
        add = engine.workers.add
        with monkeypatch.context() as patch:
            patch.setattr(engine.workers, "add", lambda a, p: add(replace(a, is_alone=True), p))
            send(engine, replace(evaluation, twin=None), priority)

    monkeypatch.setattr(Engine, "_send", send_alone)
    assert_same_results(shared, run(mixed_table(text=False), **options))


STRICT = {"encode": ["onehot", "ordinal"], "encode.onehot.handle_unknown": "error"}


def test_a_fault_on_a_folds_own_rows_changes_nothing_chosen_for_it(run):
    """The new level fails every fit that scores the fold, among them those that it shares."""
    table = with_folds(mixed_table(text=False)).assign(level=[*"pqr"] * 53 + ["p"])
    changed = table.assign(level=table["level"].mask(table.index == FOLD, "new"))
    options = {"target": "y", "fold_column": "fold", "families": "logistic,tree", "trials": 3}
    before, after = (run(each, space={"all": STRICT}, **options) for each in (table, changed))
    assert "failed" in set(after.trials["state"]) - set(before.trials["state"])
    assert choices(before)[0] == choices(after)[0]


FUSSY = """
import os
from sklearn.linear_model import LogisticRegression
from harness import Family

class Fussy(LogisticRegression):
    def {method}(self, X, *y):
        if X.max() > 1000:
            {fault}
        return super().{method}(X, *y)

family = Family(Fussy, stages=["impute", "encode"])
"""


def with_an_outlier(table):
    return table.assign(b=table["b"].mask(table.index == FOLD, 9999))


def test_a_family_that_a_fold_breaks_elsewhere_is_still_its_candidate(run):
    declare("fussy", FUSSY.format(method="fit", fault="raise ValueError('an outlier')"))
    table = with_folds(mixed_table(text=False)).drop(columns="level")
    options = {"target": "y", "fold_column": "fold", "families": "fussy,tree,bernoulli_nb"}
    before, after = (run(each, trials=1, **options) for each in (table, with_an_outlier(table)))
    assert "fussy" in before.ranked and "fussy" not in after.ranked
    assert "fussy" in before["blend"].fold(FOLD).params
    for row in ("auto", "blend"):
        assert before[row].fold(FOLD).recipe == after[row].fold(FOLD).recipe
        assert "fussy" not in after[row].recipe_json  # the final recipe is of scored families
        assert after[row].reproduce()


def test_a_pick_that_fails_on_the_scored_rows_is_not_replaced(run):
    declare("fussy", FUSSY.format(method="predict_proba", fault="raise ValueError('an outlier')"))
    table = with_an_outlier(with_folds(mixed_table(text=False)).drop(columns="level"))
    board = run(table, target="y", fold_column="fold", families="fussy,tree,bernoulli_nb", trials=1)
    blend = board.table.set_index("family").loc["blend"]
    assert blend["status"] == "failed"
    assert "it chose fussy, which failed: ValueError: an outlier" in blend["reason"]


def test_one_worker_gives_what_two_do(binary):
    options = {"target": "y", "metric": "f1", "folds": 4, "trials": 3, "quiet": True}
    assert_same_results(
        binary, harness.run(binary.metadata["source"]["location"], workers=1, **options)
    )


def assert_at_chance(*boards, within):
    table = pd.concat(board.table for board in boards)
    assert (table["status"] == "ok").all()
    scores = table.groupby("family")["auc"].mean()
    assert (scores - 0.5).abs().max() < within
    assert abs(scores.mean() - 0.5) < within / 2


def test_random_labels_score_at_chance(run):
    options = {"target": "y", "trials": 2, "folds": 4, "space": SMALL_FORESTS}
    boards = [run(noise_table(400, 6, seed), **options) for seed in range(3)]
    assert_at_chance(*boards, within=0.06)  # three standard errors
    assert all("Rely on none" in board.verdict for board in boards[1:])


def test_wide_noise_scores_at_chance_with_selection_and_smote(run):
    space = SMALL_FORESTS | {"all": {"select": "anova", "resample": "smote"}}
    board = run(noise_table(100, 1500, share=0.35), target="y", trials=1, folds=4, space=space)
    assert len(board.ranked) == len(FAMILIES)
    assert_at_chance(board, within=0.18)


@pytest.mark.parametrize("copies, is_flattered", [("auto", False), ("split", True)])
def test_tripled_noise_scores_at_chance(run, copies, is_flattered):
    table = pd.concat([noise_table(200, 5)] * 3, ignore_index=True).reset_index()
    board = run(table, target="y", families="knn,tree", trials=2, copies=copies)
    assert board.best.score > 0.85 if is_flattered else abs(board.best.score - 0.5) < 0.12
