"""What more trials buy, and how often each default stage option wins when it is tried."""

import json
import tempfile
from collections import Counter

import pandas as pd
from common import TARGETS, print_table, table

import harness

TABLES = ["kc1", "titanic", "credit_g"]
FAMILIES = "gaussian_nb,knn,logistic,tree,random_forest,lightgbm,xgboost"
STAGES = ["impute", "encode", "scale", "text", "weighting", "reduce", "select", "resample"]
BUDGETS = [1, 3, 5, 15]
# Data that calls for the options which those tables do not.
FURTHER = {
    "sms_spam": "multinomial_nb,logistic,tree",
    "khan_srbct": "gaussian_nb,knn,tree",
    "mammography": "logistic,tree,lightgbm",
}


def options_in(params):
    return {f"{name}: {value}" for name, value in params.items() if name in STAGES}


def count_wins(board, tried, won):
    outer = board.trials.dropna(subset="fold")
    for _, study in outer.groupby(["family", "fold"]):
        options = [options_in(json.loads(params)) for params in study["params"]]
        contested = set.union(*options) - set.intersection(*options)
        tried.update(contested)
        won.update(contested & options[study["chosen"].argmax()])


def main():
    scores, tried, won = {}, Counter(), Counter()
    with tempfile.TemporaryDirectory() as scratch, harness.local_cluster() as client:

        def run(name, families, trials):
            options = {"out": scratch, "scheduler": client, "quiet": True, "untuned": False}
            return harness.run(
                table(name), target=TARGETS[name], families=families, trials=trials, **options
            )

        for name in TABLES:
            for trials in BUDGETS:
                board = run(name, FAMILIES, trials)
                scores[trials, name] = board.table.dropna(subset="rank")[
                    ["score", "cpu_seconds"]
                ].mean()
            count_wins(board, tried, won)
        for name, families in FURTHER.items():
            count_wins(run(name, families, 5), tried, won)
    means = pd.DataFrame(scores).T.groupby(level=0).mean()
    means["cpu_seconds"] /= means["cpu_seconds"][5]
    print_table(
        {
            "--trials": trials,
            "Mean AUC": f"{row['score']:.4f}",
            "CPU time": f"{row['cpu_seconds']:.1f}x",
        }
        for trials, row in means.iterrows()
    )
    print_table(
        {"Option": option, "Won": won[option], "Contested": tried[option]}
        for option in sorted(tried)
    )


if __name__ == "__main__":
    main()
