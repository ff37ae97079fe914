"""Two plain models on shuffled folds and on stretches, for public tables whose rows are related."""

import numpy as np
import pandas as pd
from common import SHARED, print_table
from lightgbm import LGBMClassifier, LGBMRegressor
from related_rows import OPTIONS, tables
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from harness.config.options import Settings
from harness.data.dataset import load_dataset
from harness.data.splits.plan import make_plan

CLASSES = ["noaa_rain", "vowel", "wall_robot", "dengue", "kc1", "spambase"]
QUANTITIES = ["bike_hourly", "airfoil", "california_houses", "wine_quality"]
BOOSTING = {"n_estimators": 60, "n_jobs": 1, "verbosity": -1}


def scores(path, target, rows):
    is_quantity = path.is_relative_to(SHARED / "corpus" / "regression")
    options = {"target": target, "rows": rows} | ({"task": "regression"} if is_quantity else {})
    settings = Settings.parse(options | OPTIONS.get(path.stem, {}))
    dataset = load_dataset(path, settings)
    folds = [(fold.train.index, fold.score.index) for fold in make_plan(dataset, settings).outer]
    X = pd.get_dummies(dataset.prepared, dtype=float).fillna(0).to_numpy()
    knn, booster, scoring = KNeighborsClassifier(7), LGBMClassifier(**BOOSTING), "roc_auc_ovr"
    if is_quantity:
        knn, booster, scoring = KNeighborsRegressor(7), LGBMRegressor(**BOOSTING), "r2"
    models = make_pipeline(StandardScaler(), knn), booster
    found = [cross_val_score(model, X, dataset.y, cv=folds, scoring=scoring) for model in models]
    return np.mean(found, axis=1), dataset.is_in_stretches


def measure(path, target):
    shuffled, _ = scores(path, target, "independent")
    stretched, is_default = scores(path, target, "auto")
    if not is_default:
        stretched, _ = scores(path, target, "ordered")
    cells = [f"{one:.2f}, {other:.2f}" for one, other in zip(shuffled, stretched, strict=True)]
    default = "Stretches" if is_default else "Shuffled"
    return {"Table": path.stem, "Default": default, "KNN": cells[0], "LightGBM": cells[1]}


if __name__ == "__main__":
    found = {path.stem: (path, target) for path, target in tables()}
    print_table(measure(*found[name]) for name in CLASSES + QUANTITIES)
