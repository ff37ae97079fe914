"""AutoGluon on given folds, two at a time: `bagging_peer.py DATA TARGET FOLDS OUTPUT`."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score


def score_fold(table, target, is_test):
    from autogluon.tabular import TabularPredictor

    is_binary = table[target].max() == 1
    metric = "roc_auc" if is_binary else "roc_auc_ovr_macro"
    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor(target, eval_metric=metric, path=folder, verbosity=0).fit(
            table[~is_test],
            hyperparameters={kind: {} for kind in ("GBM", "XGB", "RF", "XT", "KNN", "LR")},
            num_bag_folds=8,
            num_stack_levels=0,
            num_cpus=1,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        proba = predictor.predict_proba(table[is_test]).to_numpy()
    return roc_auc_score(
        table[target][is_test], proba[:, 1] if is_binary else proba, multi_class="ovr"
    )


if __name__ == "__main__":
    data, target, splits, output = sys.argv[1:]
    table, folds = pd.read_parquet(data), pd.read_parquet(splits)["fold"].to_numpy()
    table[target] = pd.factorize(table[target], sort=True)[0]
    scores = Parallel(2)(delayed(score_fold)(table, target, folds == f) for f in np.unique(folds))
    Path(output).write_text(str(np.mean(scores)))
