"""What more trials buy.

python benchmarks/budget.py CACHE [WORKERS]
"""

import sys

import pandas as pd
from common import SHARED, TARGETS, print_table, table

import harness

# Every fourth of the corpus's 54 smallest tables, by rows, columns and classes.
SAMPLE = [
    *("heart_cleveland", "blood_transfusion", "ionosphere", "swiss_labor", "maternal_health"),
    *("qsar_biodeg", "website_phishing", "seismic_bumps", "authorship", "vowel", "bank_churn"),
    *("heloc", "skillcraft"),
]
OPTIONS = {"vowel": {"label_case": "keep"}}
DEFAULT = 5
BUDGETS = [1, DEFAULT, 40]


def against_default(results, trials):
    gains = (results["score"][trials] - results["score"][DEFAULT]).unstack()
    by_table, by_family = gains.mean(axis=1), gains.mean()
    seconds = results["cpu_seconds"].groupby(level=0).sum()
    return {
        "--trials": trials,
        "Mean AUC gain": f"{by_table.mean():+.4f} ± {by_table.sem():.4f}",
        "Families": f"{by_family.min():+.4f} ({by_family.idxmin()}) to "
        f"{by_family.max():+.4f} ({by_family.idxmax()})",
        "CPU time": f"{seconds[trials] / seconds[DEFAULT]:.1f}x",
    }


def main(cache, workers=None):
    options = {"out": cache, "workers": workers and int(workers), "quiet": True, "untuned": False}
    results = {}
    for name in SAMPLE:
        path, given = (
            SHARED / "corpus" / "classification" / f"{name}.parquet",
            OPTIONS.get(name, {}),
        )
        for trials in BUDGETS:
            board = harness.run(path, target="target", trials=trials, **options, **given)
            results[trials, name] = board.table.set_index("family").loc[board.ranked]
        print(name, file=sys.stderr)
    print_table(against_default(pd.concat(results), each) for each in BUDGETS if each != DEFAULT)
    clean = {"target": TARGETS["phoneme"], "families": "lightgbm"} | options
    boards = {trials: harness.run(table("phoneme"), trials=trials, **clean) for trials in BUDGETS}
    print_table(
        {"--trials": trials, "lightgbm on phoneme": f"{board.best.score:.4f}"}
        for trials, board in boards.items()
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
