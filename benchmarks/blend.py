"""`blend` beside AutoGluon's 8-fold bagging of the same model types, on the same outer folds.

AutoGluon needs an older pandas, so give it an environment of its own:

    python -m venv .venv-autogluon
    .venv-autogluon/bin/pip install "autogluon.tabular[lightgbm,xgboost]"
    python benchmarks/blend.py .venv-autogluon/bin/python
"""

import sys
import tempfile
from pathlib import Path

from common import TARGETS, print_table, saved, table, timed, timed_run

DATASETS = ["titanic", "kc1"]


def measure(python, name, scratch):
    path, score = saved(table(name), scratch, name), Path(scratch, "score")
    board, ours = timed_run(path, scratch, "--target", TARGETS[name])
    peer = Path(__file__).with_name("bagging_peer.py")
    theirs = timed(python, peer, path, TARGETS[name], board.folder / "splits.parquet", score)
    return {
        "Dataset": name,
        "blend AUC": f"{board['blend'].score:.4f}",
        "AutoGluon AUC": f"{float(score.read_text()):.4f}",
        "harness": f"{ours.seconds:.0f} s",
        "AutoGluon": f"{theirs.seconds:.0f} s",
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(measure(sys.argv[1], name, scratch) for name in sys.argv[2:] or DATASETS)
