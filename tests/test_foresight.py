"""Fits that idle workers make ahead shorten a run, and change nothing else."""

from collections import Counter
from pathlib import Path

import pytest
from helpers import assert_same_results, declare, declare_family, mixed_table, task_table

from harness.backends.dask import pool
from harness.backends.inprocess import OwnThread
from harness.search import engine, tuning

OPTIONS = {"target": "y", "folds": 4, "untuned": True}
STAGES = {"impute": "median", "encode": "onehot", "scale": "standard", "select": "none"}
GRID = {"knn": STAGES | {"n_neighbors": [3, 5, 9], "weights": "uniform", "metric": "euclidean"}}


@pytest.fixture
def with_and_without(run, monkeypatch):
    """Runs on a cluster without end, whose every step is a round of all the fits that wait."""
    step, counts = OwnThread.step, Counter()

    def whole_round(workers):
        finished = [each for _ in range(len(workers.backlog)) for each in step(workers)]
        counts.update(rounds=1, fits=len(finished))
        return finished

    monkeypatch.setattr(OwnThread, "step", whole_round)
    monkeypatch.setattr(engine, "SLOW_SECONDS", 0)

    def compared(table, **options):
        plain = run(table, **OPTIONS | options)
        without = counts.copy()
        counts.clear()
        monkeypatch.setattr(OwnThread, "spare_threads", lambda _: 1000)
        assert_same_results(plain, run(table, **OPTIONS | options))
        return counts, without

    return compared


@pytest.mark.parametrize(
    "task, options",
    [
        ("classification", {"families": "knn,tree"}),
        ("classification", {"families": "lightgbm", "metric": "f1"}),
        ("classification", {"families": "tree", "trials": 9, "calibrate": True}),
        ("classification", {"families": "knn", "exhaustive": True, "space": GRID}),
        ("regression", {"families": "tree"}),
    ],
)
def test_the_same_results_take_fewer_rounds(with_and_without, task, options):
    ahead, without = with_and_without(task_table(task, text=False), **options)
    assert ahead["rounds"] <= 0.7 * without["rounds"]
    assert ahead["fits"] <= 2.5 * without["fits"]


def test_so_they_do_on_samples(with_and_without, monkeypatch):
    monkeypatch.setattr(tuning, "SAMPLE_FROM_ROWS", 50)
    monkeypatch.setattr(tuning, "SAMPLE_ROWS", 40)
    ahead, without = with_and_without(mixed_table(text=False), families="tree")
    assert ahead["rounds"] < without["rounds"]


def test_a_family_that_has_never_worked_is_not_fitted_ahead(with_and_without):
    declare_family("broken", "raise ValueError('no')")
    ahead, without = with_and_without(mixed_table(text=False), families="broken")
    assert ahead == without


def test_a_fault_in_a_trial_that_is_never_reached_fails_nothing(with_and_without):
    """The second trial wins, so only a guess has the third's `tol` with the first's `C`."""
    declare(
        "fussy",
        """
        from sklearn.linear_model import LogisticRegression
        from harness import Choice, Family

        def cheap(params):
            if params["tol"] == 0.2 and params["C"] < 1:
                open("guessed", "w").close()
                raise ValueError("not these")
            return {}

        family = Family(
            LogisticRegression,
            {"C": Choice(1e-9, 1.0), "tol": Choice(0.001, 0.2)},
            ["impute", "encode"],
            first=[{"C": 1e-9, "tol": 0.001}, {"C": 1.0}, {"tol": 0.2}],
            cheap=cheap,
            pace="quick",
        )
        """,
    )
    with_and_without(mixed_table(text=False), families="fussy", trials=3, metric="log_loss")
    assert Path("guessed").exists()


def test_real_workers_give_the_same_results_with_guesses(run, monkeypatch):
    table, options = mixed_table(text=False), OPTIONS | {"families": "logistic,tree"}
    alone, claim, claimed = run(table, **options), engine.Engine._claim_guess, []

    def counted(*arguments):
        claimed.append(claim(*arguments))
        return claimed[-1]

    monkeypatch.setattr(engine.Engine, "_claim_guess", counted)
    monkeypatch.setattr(engine, "SLOW_SECONDS", 0)
    monkeypatch.setattr(pool, "RESERVED_THREADS", -20)  # as if there were more than two
    assert_same_results(alone, run(table, on_dask=True, **options))
    assert sum(claimed) > 10
