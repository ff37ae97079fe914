"""harness beside FLAML on the corpus's regression tables, on the same outer folds.

FLAML is set up as the yardstick sets it up for classes: one search of 30 trials on four inner
folds for each family and outer fold. harness's CPU time is its whole process's, start-up included.
"""

import argparse
import json
import resource
import tempfile
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from common import SHARED, geometric_mean, print_table, saved, timed_run
from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold

TABLES = SHARED / "corpus" / "regression"
FLAML_NAMES = {
    "knn": "kneighbor",
    "linear": "enet",
    "random_forest": "rf",
    "lightgbm": "lgbm",
    "xgboost": "xgboost",
}
FOLDS, INNER_FOLDS, TRIALS, WORKERS = 5, 4, 30, 2


def with_folds(name):
    frame = pd.read_parquet(TABLES / f"{name}.parquet").assign(fold=0)
    for fold, (_, rows) in enumerate(KFold(FOLDS, shuffle=True, random_state=0).split(frame)):
        frame.loc[frame.index[rows], "fold"] = fold
    return frame


def flaml_search(name, family, fold, kept):
    """One search, which is kept on disk: those of the large tables take minutes each."""
    from flaml import AutoML

    record = Path(kept, f"{name}.{family}.{fold}.json")
    if record.exists():
        return json.loads(record.read_text())
    X = with_folds(name)
    y, is_scored = X.pop("target").to_numpy(dtype=float), X.pop("fold").to_numpy() == fold
    for column in X.columns.difference(X.select_dtypes("number").columns):
        X[column] = X[column].astype(str).astype(object)
    warnings.simplefilter("ignore")
    start, search = time.process_time(), AutoML()
    search.fit(
        X[~is_scored],
        y[~is_scored],
        task="regression",
        metric="rmse",
        estimator_list=[FLAML_NAMES[family]],
        eval_method="cv",
        n_splits=INNER_FOLDS,
        max_iter=TRIALS,
        n_jobs=1,
        seed=0,
        verbose=0,
    )
    error = root_mean_squared_error(y[is_scored], search.predict(X[is_scored]))
    cpu = time.process_time() - start
    found = {"table": name, "family": family, "fold": fold, "rmse": error, "cpu": cpu}
    record.write_text(json.dumps(found))
    return found


def flaml(names, budget, kept):
    """Fold after fold, on each table until it has taken `budget` CPU seconds."""
    found = []
    for fold in range(FOLDS):
        found += Parallel(WORKERS, batch_size=1)(
            delayed(flaml_search)(name, family, fold, kept)
            for name, family in product(names, FLAML_NAMES)
        )
        spent = pd.DataFrame(found).groupby("table")["cpu"].sum()
        names = [name for name in names if spent[name] < budget]
    # A child's CPU time is counted when it ends, so idle workers would later be charged to harness.
    get_reusable_executor(reuse=True).shutdown(wait=True)
    return pd.DataFrame(found)


def cpu_of_children():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure(name, theirs, scratch):
    frame, before = with_folds(name), cpu_of_children()
    options = ["--target", "target", "--task", "regression", "--fold-column", "fold"]
    options += ["--families", ",".join(FLAML_NAMES), "--workers", 0]
    board, _ = timed_run(saved(frame, scratch, name), scratch, *options)
    folds = theirs["fold"].nunique()
    our_cpu, their_cpu = (cpu_of_children() - before) / FOLDS, theirs["cpu"].sum() / folds
    ours = board.folds.query("fold < @folds and family in @FLAML_NAMES")
    our_best = ours.groupby("family")["score"].mean().min()
    their_best = theirs.groupby("family")["rmse"].mean().min()
    return {
        "Table": name,
        "Rows": f"{len(frame):,}",
        "Folds": folds,
        "FLAML, CPU s a fold": f"{their_cpu:,.0f}",
        "harness": f"{our_cpu:.1f}",
        "Times faster": round(their_cpu / our_cpu, 1),
        "RMSE ratio": round(our_best / their_best, 3),
    }


def main():
    by_size = sorted(TABLES.glob("*.parquet"), key=lambda path: path.stat().st_size)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=[path.stem for path in by_size])
    parser.add_argument("--keep-peers", metavar="DIR", help="save FLAML's results, or reuse them")
    parser.add_argument("--budget", type=float, default=np.inf, help="FLAML's CPU seconds a table")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        theirs = flaml(args.tables, args.budget, args.keep_peers or scratch).groupby("table")
        rows = [measure(name, theirs.get_group(name), scratch) for name in args.tables]
    print_table(rows)
    print(f"Times faster: {geometric_mean(row['Times faster'] for row in rows):.1f}")
    print(f"RMSE ratio: {np.mean([row['RMSE ratio'] for row in rows]):.4f}")


if __name__ == "__main__":
    main()
