"""The promises of the protocol, for both tasks and for what users bring."""

import numpy as np
import pandas as pd
import pytest
from helpers import (
    REGRESSORS,
    SMALL_FORESTS,
    TASKS,
    assert_same_results,
    noise_table,
    run_script,
    task_table,
)
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import harness
from harness.evaluate.evaluator import Evaluator
from harness.search import tuning

FOLD = 1
JOBS = [("regression", False), *((task, True) for task in TASKS)]


def table_of(task, seed=0):
    random = np.random.default_rng(seed)
    table = task_table(task, rows=120, seed=seed, text=False)
    stakes = {"w": random.integers(1, 9, 120), "stake": random.random(120).round(2)}
    return table.assign(fold=np.arange(120) % 4, **stakes)


def options_of(task, is_brought):
    options = {"target": "y", "fold_column": "fold", "task": task, "space": SMALL_FORESTS}
    if not is_brought:
        return options | {"trials": 6, "drop": ["w", "stake"]}

    def staked_errors(actual, predicted, rows, sample_weight):
        errors = np.abs(actual - predicted) if task == "regression" else actual != predicted
        return np.average(errors * rows["stake"], weights=sample_weight)

    model, key = (
        (Ridge(), "ridge__alpha")
        if task == "regression"
        else (LogisticRegression(), "logisticregression__C")
    )
    columns = make_column_transformer((FunctionTransformer(lambda X: X**3), ["b", "c"]))
    pipeline = make_pipeline(columns, model)
    tuned = harness.Family(pipeline, params={key: harness.Float(0.01, 100, log=True)})
    needs = "values" if task == "regression" else "labels"
    return options | {
        "families": ["lightgbm", "knn", ("mine", pipeline), ("tuned", tuned)],
        "metric": harness.Metric(staked_errors, needs, lower_is_better=True, columns="stake"),
        "weight": "w",
        "drop": "stake",
        "trials": 6,
    }


@pytest.fixture(scope="module", params=JOBS, ids=str)
def job(request, run):
    """A table, options, and their run on two real workers."""
    table, options = table_of(request.param[0]), options_of(*request.param)
    board = run(table, on_dask=True, **options)
    assert (board.table["status"] == "ok").all(), board
    return table, options, board


def in_fold(board, predictions):
    trials = board.trials.query("fold == @FOLD")[["family", "state", "value", "recipe", "sweep"]]
    recipes = board.folds.query("fold == @FOLD")[["family", "recipe"]]
    found = [trials.to_csv(index=False), recipes.to_csv(index=False)]
    if predictions:
        own = board.predictions.query("fold == @FOLD")
        found.append(own.filter(["family", "predicted", "proba"]).to_csv(index=False))
    return found


def redrawn(table, task, columns):
    other = table_of(task, seed=99)
    return table.assign(**{c: table[c].where(table["fold"] != FOLD, other[c]) for c in columns})


@pytest.mark.parametrize("columns", [["y", "w", "stake"], ["a", "b", "c", "level"]], ids="".join)
def test_redrawing_a_fold_changes_nothing_chosen_for_it(run, job, columns):
    table, options, board = job
    other = run(redrawn(table, options["task"], columns), **options)
    assert in_fold(board, "y" in columns) == in_fold(other, "y" in columns)
    assert board.trials["value"].sum() != other.trials["value"].sum()  # other folds did change


def test_nor_through_a_quantitys_bands_when_rows_are_sampled(run, monkeypatch):
    monkeypatch.setattr(tuning, "SAMPLE_FROM_ROWS", 50)
    monkeypatch.setattr(tuning, "SAMPLE_ROWS", 40)
    table, options = table_of("regression"), options_of("regression", False)
    options |= {"families": "linear,lightgbm", "trials": 3, "workers": 0}
    board = run(table, **options)
    assert '"sample": 40' in board.trials["search"][0]
    extreme = table.assign(y=table["y"].where(table["fold"] != FOLD, -1000 * table["y"]))
    assert in_fold(board, True) == in_fold(run(extreme, **options), True)


def test_a_stopped_run_resumes_in_one_process_to_what_two_workers_gave(run, job, monkeypatch):
    table, options, board = job
    fits, honest = [], Evaluator.run

    def counted(evaluator, assignment):
        fits.append(assignment.fit.key)
        if len(fits) == 100:
            raise KeyboardInterrupt
        return honest(evaluator, assignment)

    monkeypatch.setattr(Evaluator, "run", counted)
    with pytest.raises(KeyboardInterrupt):
        run(table, workers=0, out="out", **options)
    assert_same_results(board, run(table, workers=0, out="out", **options))
    made = len(fits)
    assert_same_results(board, run(table, workers=0, out="out", **options))
    assert len(fits) == made > 100


def test_every_row_reproduces_and_its_script_predicts_alike(job):
    _, options, board = job
    assert "families" in options or sorted(board.ranked) == sorted(REGRESSORS)
    table_of(options["task"], seed=5).drop(columns=["y", "w"]).to_csv("new.csv", index=False)
    for row in board:
        assert board[row].reproduce(), row
        ours = board[row].predict("new.csv")
        pd.testing.assert_frame_equal(run_script(board[row], "new.csv"), ours, atol=1e-9)


def test_a_random_quantity_scores_at_chance(run):
    y = np.random.default_rng(1).lognormal(size=600)
    options = {"target": "y", "metric": "r2", "trials": 2, "folds": 4, "space": SMALL_FORESTS}
    board = run(noise_table(600, 6).assign(y=y), **options)
    assert (board.table["status"] == "ok").all()
    assert board.table["score"].between(-0.3, 0.02).all(), board
    assert "Rely on none" in board.verdict
