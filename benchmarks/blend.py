"""`blend` beside AutoGluon's 8-fold bagging of the same model types, on the same outer folds.

AutoGluon needs an older pandas, so give it an environment of its own:

    python -m venv .venv-autogluon
    .venv-autogluon/bin/pip install "autogluon.tabular[lightgbm,xgboost]"
    python benchmarks/blend.py .venv-autogluon/bin/python
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from common import SHARED, geometric_mean, like_the_peers, print_table, timed, timed_run

# Of the corpus's checking tables, which taught no opening.
DATASETS = [
    *("breast_w", "pima_diabetes", "orange_juice", "maternal_health", "nba_rookies"),
    *("qsar_biodeg", "website_phishing", "seismic_bumps", "unemployment_benefits", "bank_churn"),
]


def measure(python, name, scratch):
    path, score = SHARED / "corpus" / "classification" / f"{name}.parquet", Path(scratch, "score")
    board, ours = timed_run(path, scratch, "--target", "target", *like_the_peers(path, "target"))
    peer = Path(__file__).with_name("bagging_peer.py")
    theirs = timed(python, peer, path, "target", board.folder / "splits.parquet", score)
    return {
        "Dataset": name,
        "Rows": f"{board.metadata['rows']:,}",
        "blend AUC": f"{board['blend'].score:.4f}",
        "Gain": f"{board['blend'].score - float(score.read_text()):+.4f}",
        "harness": f"{ours.seconds:.0f} s",
        "AutoGluon": f"{theirs.seconds:.0f} s",
        "Times faster": round(theirs.seconds / ours.seconds, 2),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = [measure(sys.argv[1], name, scratch) for name in sys.argv[2:] or DATASETS]
    print_table(rows)
    gains = pd.Series([float(row["Gain"]) for row in rows])
    print(f"Mean gain: {gains.mean():+.4f} ± {gains.sem():.4f}")
    print(f"Times faster: {geometric_mean(row['Times faster'] for row in rows):.2f}")
