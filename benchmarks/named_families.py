"""`svm` and `mlp` beside a hand-made GridSearchCV, by accuracy on the same outer folds."""

import argparse
import tempfile
import time
import warnings

import pandas as pd
from common import SHARED, print_table
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import harness

ROWS, INNER_FOLDS = 2000, 3
GRIDS = {
    "svm": (
        SVC(),
        {
            "scale": [StandardScaler(), MinMaxScaler()],
            "model__C": [1, 10, 100],
            "model__gamma": ["scale", 0.003, 0.03],
        },
    ),
    "mlp": (
        MLPClassifier(random_state=0),
        {"model__hidden_layer_sizes": [(100,), (128, 64)], "model__alpha": [1e-4, 0.1]},
    ),
}


def measure(name, family):
    table = pd.read_parquet(SHARED / "corpus" / "classification" / f"{name}.parquet")
    table, start = table.sample(ROWS, random_state=0, ignore_index=True), time.process_time()
    options = {"metric": "accuracy", "untuned": False, "workers": 0, "quiet": True}
    with tempfile.TemporaryDirectory() as out:
        board = harness.run(table, target="target", families=family, out=out, **options)
        score, folds, middle = board.best.score, board.splits["fold"], time.process_time()
    model, grid = GRIDS[family]
    pipeline = Pipeline([("scale", StandardScaler()), ("model", model)])
    search, y = GridSearchCV(pipeline, grid, cv=INNER_FOLDS), table.pop("target").to_numpy()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        by_hand = cross_val_score(search, table.to_numpy(), y, cv=PredefinedSplit(folds)).mean()
    return {
        "Table": name,
        "Family": family,
        "harness": f"{score:.4f}",
        "GridSearchCV": f"{by_hand:.4f}",
        "harness CPU s": round(middle - start),
        "GridSearchCV CPU s": round(time.process_time() - middle),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["optdigits", "texture"])
    tables = parser.parse_args().tables
    print_table(measure(name, family) for name in tables for family in GRIDS)


if __name__ == "__main__":
    main()
