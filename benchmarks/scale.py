"""How many workers one driver keeps busy, on real Dask workers whose fits sleep.

    python benchmarks/scale.py [WORKERS]

Eleven families sleep in place of computing, and score at random, so that some later trials win.
Each case runs without fits made ahead, which gives the sleep that it needs, and then as by default.
"""

import math
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from common import print_table, saved
from growth import generated

import harness
from harness.search import engine

# A built-in family's mean CPU seconds a fit, in a default run on 5,000 rows.
BUILT_IN = np.array([0.01, 0.02, 0.02, 0.02, 0.03, 0.05, 0.05, 0.08, 0.12, 0.13, 0.18])
# Datasets, trials, and each family's seconds a fit.
CASES = [(1, 5, BUILT_IN), (1, 5, 20 * BUILT_IN), (1, 20, np.ones(11)), (6, 5, 20 * BUILT_IN)]
FAMILY = """
import time

from sklearn.dummy import DummyClassifier

from harness import Family, Int


class Sleeper(DummyClassifier):
    def fit(self, X, y):
        start = time.time()
        time.sleep({seconds})
        with open({log!r}, "a") as log:
            log.write(f"{{start}} {seconds}\\n")
        return super().fit(X, y)


params = {{"strategy": "stratified", "random_state": Int(0, 999)}}
first = [{{"random_state": {seed} + each}} for each in range(4)]
family = Family(Sleeper, params, [], first=first, pace="slow")
"""


class Sleep(NamedTuple):
    """`starts` and `seconds` are of each fit."""

    wall: float
    driver_cpu: float
    starts: np.ndarray
    seconds: np.ndarray

    @property
    def median_asleep(self):
        """At the middling moment between the first fit's start and the last one's end."""
        ends = self.starts + self.seconds
        moments = np.linspace(self.starts.min(), ends.max(), 1000)[:, None]
        return np.median(((self.starts <= moments) & (moments < ends)).sum(axis=1))


def numbers(rows):
    return generated(rows, columns=4).drop(columns="level")


def measure(client, scratch, datasets, trials, seconds):
    home = Path(tempfile.mkdtemp(dir=scratch))
    (models := home / "spaces" / "models").mkdir(parents=True)
    log, names = home / "slept", [f"sleeper{n}" for n in range(len(seconds))]
    for n, name in enumerate(names):
        source = FAMILY.format(seconds=seconds[n], log=str(log), seed=4 * n)
        (models / f"{name}.py").write_text(source)
    paths = [saved(numbers(5000 + n), home, f"table{n}") for n in range(datasets)]
    options = {"target": "y", "families": names, "search_spaces": home / "spaces", "quiet": True}
    start, cpu = time.perf_counter(), time.process_time()
    harness.run_all(*paths, trials=trials, scheduler=client, out=home / "out", **options)
    return Sleep(time.perf_counter() - start, time.process_time() - cpu, *np.loadtxt(log).T)


def compared(client, scratch, case):
    with mock.patch.object(engine, "SLOW_SECONDS", math.inf):
        plain = measure(client, scratch, *case)
    ahead, needed = measure(client, scratch, *case), plain.seconds.sum()
    return {
        "Datasets": case[0],
        "Trials": case[1],
        "Mean fit": f"{plain.seconds.mean():.2f} s",
        "Time without": f"{plain.wall:.1f} s",
        "Time": f"{ahead.wall:.1f} s",
        "Busy, median": f"{ahead.median_asleep:.0f}",
        "Busy, mean": f"{ahead.seconds.sum() / ahead.wall:.0f}",
        "Needed, mean": f"{needed / ahead.wall:.0f}",
        "Driver's CPU a fit": f"{1000 * ahead.driver_cpu / ahead.seconds.size:.1f} ms",
    }


if __name__ == "__main__":
    workers = int(sys.argv[1]) if sys.argv[1:] else 64
    with tempfile.TemporaryDirectory() as scratch, harness.local_cluster(workers) as client:
        client.wait_for_workers(workers)
        measure(client, scratch, *CASES[0])  # so that every worker has imported what it needs
        print_table(compared(client, scratch, case) for case in CASES)
