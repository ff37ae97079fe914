"""`--workers 0` gives what Dask gives, in the caller's own thread."""

import subprocess
import sys
import threading
import traceback
from pathlib import Path

import pytest
from helpers import assert_same_results, declare_family, mixed_table, noise_table

import harness
from harness.evaluate.evaluator import Evaluator

TABLE = noise_table(60, 3)
OPTIONS = {"target": "y", "trials": 1, "folds": 2, "untuned": False, "quiet": True, "workers": 0}


def test_the_results_are_those_of_dask(client):
    options = OPTIONS | {"families": "knn,logistic,lightgbm", "metric": "f1", "trials": 2}
    table = mixed_table(rows=100)
    on_dask = harness.run(table, **options | {"workers": None, "scheduler": client, "out": "dask"})
    assert len(on_dask.ranked) == 3
    assert_same_results(on_dask, harness.run(table, **options))


def test_dask_is_not_imported():
    script = (
        "import sys, harness\n"
        "harness.run('iris', families='tree', trials=1, folds=2, workers=0, quiet=True)\n"
        "print({'dask', 'distributed'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("set()\n", "")


def test_a_breakpoint_in_a_family_stops_in_the_callers_thread(monkeypatch):
    stops = set()
    monkeypatch.setattr(sys, "breakpointhook", lambda: stops.add(threading.current_thread()))
    declare_family("odd", "breakpoint()")
    assert harness.run(TABLE, families="odd", **OPTIONS).ranked == ["odd"]
    assert stops == {threading.current_thread()}


@pytest.mark.parametrize("bug, raised", [(KeyError, KeyError), (ConnectionError, RuntimeError)])
def test_a_bug_in_harness_ends_the_run_with_its_traceback(monkeypatch, bug, raised):
    def planted(*_):
        raise bug("slip")

    monkeypatch.setattr(Evaluator, "run", planted)
    with pytest.raises(raised) as caught:
        harness.run(TABLE, families="tree", **OPTIONS)
    assert "in planted" in "".join(traceback.format_exception(caught.value))
    assert not Path("leaderboards/data").exists()


def test_a_family_says_whether_a_device_can_be_used():
    file = declare_family("odd", "pass")
    hook = "why_not_on=lambda device: f'no {device} here', stages="
    file.write_text(file.read_text().replace("stages=", hook))
    with pytest.raises(harness.ClusterError, match="no cuda here"):
        harness.run(TABLE, families="odd", device="cuda", **OPTIONS)
