"""What `auto` and `blend` lose by being chosen on rough fits, against full-sized inner fits."""

import argparse
import tempfile
import time
from unittest.mock import patch

from common import SHARED, print_table

import harness
from harness.tasks.classification.finishing import ClassFinisher

TABLES = ["ionosphere", "maternal_health", "credit_approval", "qsar_biodeg", "dengue", "yeast"]
FAMILIES = "logistic,knn,random_forest,extra_trees,lightgbm"


def scores(name, out):
    path, start = SHARED / "corpus" / "classification" / f"{name}.parquet", time.process_time()
    options = {"families": FAMILIES, "untuned": False, "workers": 0, "quiet": True}
    board = harness.run(path, target="target", out=out, **options)
    return board.table.set_index("family")["score"], time.process_time() - start


def measure(name, out):
    rough, seconds = scores(name, out)
    # As when a threshold is tuned. The rest of the search comes from the cache.
    with patch.object(ClassFinisher, "needs_predictions", return_value=True):
        full, extra = scores(name, out)
    row = {"Table": name, "CPU s": round(seconds), "More for full fits": round(extra)}
    for reference in ("auto", "blend"):
        row[reference] = f"{rough[reference]:.4f}"
        row[f"{reference}'s gain"] = f"{full[reference] - rough[reference]:+.4f}"
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=TABLES)
    parser.add_argument("--out", help="keep the runs here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_table(measure(name, args.out or scratch) for name in args.tables)


if __name__ == "__main__":
    main()
