"""Several datasets on one cluster at once."""

import threading
from pathlib import Path

import pytest
from helpers import assert_same_results, noise_table

import harness
from harness.search import lanes

OPTIONS = {"target": "y", "families": "tree,logistic", "trials": 2, "folds": 3, "quiet": True}
NAMES = ["first", "second", "third"]


@pytest.fixture
def files(monkeypatch):
    monkeypatch.setattr(lanes, "THREADS_A_DATASET", 1)
    for rows, name in enumerate(NAMES, 60):
        noise_table(rows, 3).to_csv(f"{name}.csv", index=False)
    return [f"{name}.csv" for name in NAMES]


def watch(monkeypatch, before):
    """Has `before(name)` called as each search starts; returns how many then ran."""
    execute, running, counts = lanes.execute, set(), []

    def watched(name, *arguments):
        running.add(name)
        counts.append(len(running))
        try:
            before(name)
            return execute(name, *arguments)
        finally:
            running.remove(name)

    monkeypatch.setattr(lanes, "execute", watched)
    return counts


def test_datasets_side_by_side_give_what_each_gives_alone(files, client, monkeypatch):
    alone = harness.run_all(*files, workers=0, out="alone", **OPTIONS)
    client.wait_for_workers(2)
    third_began = threading.Event()

    def hold_the_first(name):
        if name == "third":
            third_began.set()
        assert name != "first" or third_began.wait(120)

    counts = watch(monkeypatch, hold_the_first)
    together = harness.run_all(*files, scheduler=client, **OPTIONS)
    assert list(together) == NAMES and max(counts) == 2
    for name in NAMES:
        assert_same_results(alone[name], together[name])


def test_large_tables_run_alone(files, client, monkeypatch):
    monkeypatch.setattr(lanes, "MOST_CELLS", 100)
    counts = watch(monkeypatch, lambda name: None)
    harness.run_all(*files, scheduler=client, **OPTIONS)
    assert counts == [1, 1, 1]


def test_an_error_in_one_ends_the_study_and_starts_no_more(files, client, monkeypatch):
    def fail_the_first(name):
        if name == "first":
            raise harness.RunError("no room")

    watch(monkeypatch, fail_the_first)
    with pytest.raises(harness.RunError, match="no room"):
        harness.run_all(*files, scheduler=client, **OPTIONS)
    assert not Path("leaderboards/third").exists()
