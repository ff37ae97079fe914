"""How many workers one driver keeps busy, on real Dask workers whose fits sleep.

    python benchmarks/scale.py [WORKERS]

Eleven families sleep for as long as the built-in ones compute on 5,000 rows. Busy workers are the
seconds slept over the seconds that passed.
"""

import sys
import tempfile
import time
from pathlib import Path

from common import print_table, saved
from growth import generated

import harness

# A built-in family's mean CPU seconds a fit, in a default run on 5,000 rows.
SECONDS = [0.01, 0.02, 0.02, 0.02, 0.03, 0.05, 0.05, 0.08, 0.12, 0.13, 0.18]
FAMILY = """
import time

from sklearn.dummy import DummyClassifier

from harness import Family, Int


class Sleeper(DummyClassifier):
    def fit(self, X, y):
        time.sleep({seconds})
        with open({log!r}, "a") as log:
            log.write("{seconds}\\n")
        return super().fit(X, y)


first = [{{"random_state": each}} for each in range(4)]
family = Family(Sleeper, {{"random_state": Int(0, 999)}}, [], first=first, pace="slow")
"""


def numbers(rows):
    return generated(rows, columns=4).drop(columns="level")


def measure(client, scratch, datasets, slower):
    home = Path(tempfile.mkdtemp(dir=scratch))
    (models := home / "spaces" / "models").mkdir(parents=True)
    log, names = home / "slept", [f"sleeper{n}" for n in range(len(SECONDS))]
    for name, seconds in zip(names, SECONDS, strict=True):
        (models / f"{name}.py").write_text(FAMILY.format(seconds=seconds * slower, log=str(log)))
    paths = [saved(numbers(5000 + n), home, f"table{n}") for n in range(datasets)]
    options = {"target": "y", "families": names, "search_spaces": home / "spaces", "quiet": True}
    start, cpu = time.perf_counter(), time.process_time()
    harness.run_all(*paths, scheduler=client, out=home / "out", **options)
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu
    slept = [float(each) for each in log.read_text().split()]
    return {
        "Datasets": datasets,
        "Mean fit": f"{sum(slept) / len(slept):.2f} s",
        "Time": f"{wall:.1f} s",
        "Busy workers": f"{sum(slept) / wall:.1f}",
        "Driver's CPU a fit": f"{1000 * cpu / len(slept):.1f} ms",
    }


if __name__ == "__main__":
    workers = int(sys.argv[1]) if sys.argv[1:] else 64
    with tempfile.TemporaryDirectory() as scratch, harness.local_cluster(workers) as client:
        client.wait_for_workers(workers)
        measure(client, scratch, 1, 1)  # so that every worker has imported what it needs
        cases = [(1, 1), (1, 20), (6, 20)]
        print_table(measure(client, scratch, *case) for case in cases)
