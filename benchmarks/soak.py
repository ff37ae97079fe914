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
TABLES = ["table", "folds", "trials", "splits", "predictions"]


def disturbed_run(out, dice, kills):
    while True:
        driver = psutil.Popen(
            [*HARNESS, "run", "cancer_mini", "--out", out, *OPTIONS], stdout=subprocess.DEVNULL
        )
        time.sleep(dice.uniform(1, 2.5))
        while driver.poll() is None:
            descendants = driver.children(recursive=True)
            # The first two are the host and the scheduler.
            workers = sorted(descendants, key=lambda process: process.pid)[2:]
            with suppress(psutil.NoSuchProcess):
                if dice.random() < 0.2:
                    driver.kill()
                    driver.wait()
                    kills["driver"] += 1
                    _, alive = psutil.wait_procs(descendants, timeout=2)
                    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
                elif workers:
                    dice.choice(workers).kill()
                    kills["worker or fitter"] += 1
            time.sleep(dice.uniform(0.1, 1))
        if driver.returncode == 0:
            return harness.load(out=out)
        assert driver.returncode < 0, "the driver failed by itself"


def main(wanted):
    dice, kills, runs = random.Random(0), Counter(), 0
    with tempfile.TemporaryDirectory() as scratch:
        expected, _ = timed_run("cancer_mini", scratch, *OPTIONS)
        while kills.total() < wanted:
            found, runs = disturbed_run(Path(scratch, str(runs)), dice, kills), runs + 1
            for name in TABLES:
                pair = [getattr(b, name).filter(regex="^(?!.*seconds)") for b in (found, expected)]
                pd.testing.assert_frame_equal(*pair, check_exact=True)
    print(f"{runs} runs were unchanged by these kills: {dict(kills)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
