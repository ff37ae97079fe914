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
from pathlib import Path

import numpy as np
import pandas as pd
from common import SHARED, geometric_mean, print_table, saved, timed_run
from joblib import Parallel, delayed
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


def flaml_fold(family, X, y, is_scored):
    from flaml import AutoML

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
    return {"family": family, "rmse": error, "cpu": time.process_time() - start}


def flaml(name, kept):
    record = Path(kept, f"{name}.flaml.json")
    if not record.exists():
        X, start = with_folds(name), time.perf_counter()
        y, folds = X.pop("target").to_numpy(dtype=float), X.pop("fold").to_numpy()
        for column in X.columns.difference(X.select_dtypes("number").columns):
            X[column] = X[column].astype(str).astype(object)
        results = pd.DataFrame(
            Parallel(WORKERS)(
                delayed(flaml_fold)(family, X, y, folds == fold)
                for family in FLAML_NAMES
                for fold in range(FOLDS)
            )
        )
        found = {
            "seconds": time.perf_counter() - start,
            "cpu": results["cpu"].sum(),
            "rmse": results.groupby("family")["rmse"].mean().to_dict(),
        }
        record.write_text(json.dumps(found))
    return json.loads(record.read_text())


def cpu_of_children():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure(name, kept, scratch):
    theirs, frame, before = flaml(name, kept), with_folds(name), cpu_of_children()
    options = ["--target", "target", "--task", "regression", "--fold-column", "fold"]
    options += ["--families", ",".join(FLAML_NAMES), "--workers", 0]
    board, _ = timed_run(saved(frame, scratch, name), scratch, *options)
    cpu, best = cpu_of_children() - before, min(theirs["rmse"].values())
    return {
        "Table": name,
        "Rows": f"{len(frame):,}",
        "FLAML CPU s": round(theirs["cpu"]),
        "harness CPU s": round(cpu, 1),
        "Times faster": round(theirs["cpu"] / cpu, 1),
        "FLAML RMSE": f"{best:.5g}",
        "harness RMSE": f"{board.table['score'].iloc[0]:.5g}",
        "RMSE ratio": round(board.table["score"].iloc[0] / best, 4),
    }


def main():
    by_size = sorted(TABLES.glob("*.parquet"), key=lambda path: path.stat().st_size)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=[path.stem for path in by_size])
    parser.add_argument("--keep-peers", metavar="DIR", help="save FLAML's results, or reuse them")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = [measure(name, args.keep_peers or scratch, scratch) for name in args.tables]
    print_table(rows)
    print(f"Times faster: {geometric_mean(row['Times faster'] for row in rows):.1f}")
    print(f"RMSE ratio: {np.mean([row['RMSE ratio'] for row in rows]):.4f}")


if __name__ == "__main__":
    main()
