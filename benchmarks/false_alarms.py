"""How often equally good models are called different, in real cross-validation.

Each model is a logistic regression on its own block of equally informative columns.
"""

import numpy as np
import pandas as pd
from common import print_table
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold

from harness.stats.ties import against_leader

RUNS = 200
ROWS = 300


def is_false_alarm(random, models, repeats):
    y, records = np.arange(ROWS) % 2, []
    splits = list(
        RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0).split(y, y)
    )
    for model in range(models):
        X = random.normal(0.5 * y[:, None], 1, (ROWS, 4))
        for fold, (train, test) in enumerate(splits):
            proba = LogisticRegression().fit(X[train], y[train]).predict_proba(X[test])
            records.append((model, 0, fold, roc_auc_score(y[test], proba[:, 1])))
    folds = pd.DataFrame(records, columns=["family", "repeat", "fold", "score"])
    table = (
        folds.groupby("family", as_index=False)["score"]
        .mean()
        .sort_values("score", ascending=False)
    )
    table = table.assign(
        rank=range(1, models + 1), status="ok", metric="auc", resampled=None, score_se=0.0
    )
    return not against_leader(table, folds, test_share=1 / 4)["tied"].all()


def measure(models, repeats):
    random = np.random.default_rng(0)
    rate = np.mean([is_false_alarm(random, models, repeats) for _ in range(RUNS)])
    return {
        "Equal models": models,
        "--repeats": repeats,
        "Runs with a false difference": f"{rate:.1%}",
    }


if __name__ == "__main__":
    print_table(measure(models, repeats) for repeats in (1, 3) for models in (2, 11))
