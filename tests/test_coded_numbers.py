"""Whole numbers that stand for categories, as a shop's or a product's do in a CSV file."""

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL_FORESTS, TASKS, params_of, run_script
from scipy.special import expit

import harness
from harness.search import tuning
from harness.space.coded import coded_columns

random = np.random.default_rng(0)
ROWS, LEVELS = 1200, 60
CODES = random.integers(0, LEVELS, ROWS)
EFFECTS = random.normal(0, 2, LEVELS)[CODES]
OPTIONS = {"target": "y", "folds": 3, "trials": 2}


def drawn(logits, seed=0):
    return (np.random.default_rng(seed).random(len(logits)) < expit(logits)).astype(int)


def products(task="classification"):
    noise = np.random.default_rng(1).normal(size=(2, ROWS)).round(3)
    y = drawn(EFFECTS) if task == "classification" else EFFECTS + noise[1]
    return pd.DataFrame({"other": noise[0], "product": 7 * CODES, "y": y})


def encodings(board, family):
    return {each.get("encode_numbers") for each in params_of(board, family)}


@pytest.mark.parametrize("task", TASKS)
def test_numbered_codes_score_as_if_they_were_declared_categories(run, task):
    linear, metric = ("logistic", "auc") if task == "classification" else ("linear", "r2")
    table, options, families = products(task), OPTIONS | {"metric": metric}, [linear, "tree"]
    found = run(table, families=families, **options)
    declared = run(table, families=families, categorical=["product"], **options)
    for family in families:
        assert found[family].score > declared[family].score - 0.02
    assert found[linear].score > 0.7
    assert run(table, families=linear, numeric=["product"], **options).best.score < 0.6


def test_the_script_and_predict_agree_on_known_new_and_blank_codes(run):
    products().to_csv("products.csv", index=False)
    best = run("products.csv", families="logistic", **OPTIONS).best
    assert best.params["encode_numbers"] == "target"
    assert best.reproduce()
    pd.DataFrame({"other": 0, "product": ["0007", "14", "9999", ""]}).to_csv("new.csv", index=False)
    ours, scripts = best.predict("new.csv"), run_script(best, "new.csv")
    assert np.allclose(ours.filter(like="proba"), scripts.filter(like="proba"))
    encoded = best.features("new.csv")["coded__product"]
    assert np.allclose(encoded[2:], products()["y"].mean())


def test_the_trial_of_codes_takes_the_samplers_turn_and_no_openings(run):
    options = OPTIONS | {"families": "random_forest", "trials": 5, "space": SMALL_FORESTS}
    found, plain = (run(products(), numeric=names, **options) for names in ([], ["product"]))
    turns = [board.trials.query("fold == 0")["sampler"].tolist() for board in (found, plain)]
    assert turns == [["opening"] * 5, [*["opening"] * 4, "tpe"]]


def test_the_report_examines_a_model_of_codes(run):
    table = products().assign(more=np.random.default_rng(2).normal(size=ROWS))
    board = run(table, families="logistic", **OPTIONS)
    assert board.best.recipe.coded == ["product"]
    assert "Decision boundary" in harness.write_report(board, "r.html").read_text("utf-8")


def test_a_booster_tries_the_codes_on_all_rows_of_a_large_table(run, monkeypatch):
    monkeypatch.setattr(tuning, "SAMPLE_FROM_ROWS", 100)
    monkeypatch.setattr(tuning, "SAMPLE_ROWS", 60)
    board = run(products(), families="gradient_boosting", **OPTIONS | {"trials": 1})
    assert "target" in encodings(board, "gradient_boosting")


def test_codes_that_the_folds_hold_out_cost_no_trial(run):
    board = run(products().assign(shelf=CODES), families="logistic", group="shelf", **OPTIONS)
    assert encodings(board, "logistic") == {None}


def test_copies_do_not_make_a_count_look_like_a_code(run):
    table = products().assign(y=drawn(np.zeros(ROWS))).head(200)
    board = run(pd.concat([table] * 4, ignore_index=True), families="logistic", **OPTIONS)
    assert encodings(board, "logistic") == {None}


@pytest.mark.parametrize("levels", [5, 10, 40, 300])
@pytest.mark.parametrize(
    "curve",
    [
        lambda x: 0 * x,
        lambda x: 12 * x - 6,
        lambda x: 9 * (x > 0.7) - 6,
        lambda x: 3 * np.sin(6 * x),
    ],
    ids=["flat", "steep", "step", "wave"],
)
def test_no_measurement_is_taken_for_a_code(levels, curve):
    for seed in range(10):
        values = np.random.default_rng([seed, 1]).beta(1, 1 + seed % 3, 3000) * levels // 1
        assert coded_columns(values[:, None], drawn(curve(values / levels), seed)) == []
