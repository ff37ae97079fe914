"""Kill drivers, workers and fitters at seeded random moments; no result may differ for it."""

import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
from common import HARNESS, timed_run

import harness

OPTIONS = ["--metric=f1", "--families=knn,logistic,random_forest,lightgbm", "--quiet"]
PATIENCE = 300
TABLES = ["table", "folds", "trials", "splits", "predictions"]


def cached_bytes(out):
    return sum(log.stat().st_size for log in Path(out).glob(".cache/*/*.log"))


def await_progress(driver, out, more):
    """Kills are paced by work done, so that a slow machine gets as many and a hang shows."""
    goal, deadline = cached_bytes(out) + more, time.monotonic() + PATIENCE
    while driver.poll() is None and cached_bytes(out) < goal:
        assert time.monotonic() < deadline, "the run hangs"
        time.sleep(0.02)


def kill_something(driver, dice, kills):
    descendants = driver.children(recursive=True)
    if dice.random() < 0.2:
        driver.kill()
        driver.wait()
        kills["driver"] += 1
        _, alive = psutil.wait_procs(descendants, timeout=5)
        assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
    # The first two are the host and the scheduler.
    elif others := sorted(descendants, key=lambda process: process.pid)[2:]:
        victim = dice.choice(others)
        kind = "worker" if victim.parent().ppid() == driver.pid else "fitter"
        victim.kill()
        kills[kind] += 1


def disturbed_run(out, dice, kills, whole_bytes):
    command = [*HARNESS, "run", "cancer_mini", "--out", out, *OPTIONS]
    while True:
        driver = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while driver.poll() is None:
            await_progress(driver, out, dice.uniform(0, whole_bytes / 25))
            with suppress(psutil.NoSuchProcess):
                kill_something(driver, dice, kills)
        if driver.returncode == 0:
            return harness.load(out=out)
        assert driver.returncode < 0, "the driver failed by itself"


def main(wanted):
    dice, kills, runs = random.Random(0), Counter(), 0
    with tempfile.TemporaryDirectory() as scratch:
        expected, _ = timed_run("cancer_mini", scratch, *OPTIONS)
        whole_bytes = cached_bytes(expected.folder.parents[1])
        while kills.total() < wanted:
            found = disturbed_run(Path(scratch, str(runs)), dice, kills, whole_bytes)
            runs += 1
            for name in TABLES:
                pair = [getattr(b, name).filter(regex="^(?!.*seconds)") for b in (found, expected)]
                pd.testing.assert_frame_equal(*pair, check_exact=True)
    print(f"{runs} runs were unchanged by these kills: {dict(kills)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
