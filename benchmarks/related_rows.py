"""What the default decides about related rows on every public table, and what deciding costs.

python benchmarks/related_rows.py [NAME...]
"""

import sys
import time

import numpy as np
from common import LARGE, SHARED, TARGETS

from harness import DataError
from harness.config.options import Settings
from harness.data.dataset import load_dataset
from harness.data.related.survey import Survey
from harness.data.splits.plan import make_plan

MORE_TARGETS = {
    "chnsenticorp_hotel": "label",
    "ecoli": "class",
    "fars": "INJURY_SEVERITY",
    "occupancy": "Occupancy",
    "parkinsons": "status",
}
# What these tables need in order to be read at all.
OPTIONS = {"vowel": {"label_case": "keep"}}


def tables():
    for folder in ("classification", "regression", "large"):
        for path in sorted((SHARED / "corpus" / folder).glob("*.parquet")):
            yield path, "target"
    for name, target in sorted((TARGETS | MORE_TARGETS).items()):
        if name not in LARGE:  # those are in the corpus
            yield SHARED / "data" / f"{name}.parquet", target


def timing(method, seconds):
    def timed(*arguments):
        start = time.process_time()
        try:
            return method(*arguments)
        finally:
            seconds.append(time.process_time() - start)

    return timed


def decision(path, target):
    task = {"task": "regression"} if path.parent.name == "regression" else {}
    settings = Settings.parse({"target": target} | task | OPTIONS.get(path.stem, {}))
    try:
        dataset = load_dataset(path, settings)
        plan = make_plan(dataset, settings)
    except DataError as error:
        return f"STOPS. {error}"
    sizes = [len(fold.score) for fold in plan.outer]
    notes = " ".join(dataset.notes + plan.notes)
    return f"{plan.description}, of {min(sizes):,} to {max(sizes):,} rows. {notes}"


def main(names):
    seconds, stops = [], []
    Survey.ask = timing(Survey.ask, seconds)
    for path, target in tables():
        if names and path.stem not in names:
            continue
        text = decision(path, target)
        print(f"{path.stem:22} {seconds[-1]:5.2f} s  {text}", flush=True)
        if text.startswith("STOPS"):
            stops.append(path.stem)
    median, high = np.quantile(seconds, [0.5, 0.9])
    print(f"\nStopped on {len(stops)} of {len(seconds)} tables: {', '.join(stops)}.")
    print(f"CPU seconds: median {median:.2f}, 90th percentile {high:.2f}, most {max(seconds):.2f}.")


if __name__ == "__main__":
    main(sys.argv[1:])
