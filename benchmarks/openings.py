"""Learn each tree family's openings on two thirds of the corpus, and check them on the rest.

    python benchmarks/openings.py CACHE [--by "classes > 2"]

Every candidate is scored once on five folds. A list of them is judged by replaying the search: each
fold takes the winner of a race on the other four. For each side of a condition on the data, a list
grows greedily, by AUC less a price for time. It is worth declaring if it beats the list that was
chosen by hand on each teaching table when learned without that table.
"""

import argparse
import sys
from functools import cache
from pathlib import Path

import numpy as np
from candidates import STUDY, facts, scores
from common import print_table
from scipy.stats import qmc

# The corpus notes these as having dependent rows.
DEPENDENT = {"eeg_eye_state", "electricity", "mice_protein", "noaa_rain", "vowel", "wall_robot"}
TEACHING = [name for n, name in enumerate(sorted(set(STUDY) - DEPENDENT)) if n % 3 != 2]
CHECKING = sorted(set(STUDY) - set(TEACHING))
LENGTH = 3  # the later openings go to preprocessing
CONVINCING = 1.5  # standard errors
PRICE = 0.001  # in AUC, of twice the time
TRIAL_SHARE = 0.25  # a rough trial's cost, against that of the outer fits
CONDITIONS = {
    "rows < 1500": lambda data: data.rows < 1500,
    "classes > 2": lambda data: data.classes > 2,
    "width > 25": lambda data: data.width > 25,
    "most_levels > 2": lambda data: data.most_levels > 2,
}


def listed(names, *rows):
    return [dict(zip(names.split(), row, strict=True)) for row in rows]


def drawn(count, **values):
    points = qmc.Halton(len(values), seed=0).random(count)
    return [
        {
            name: own[int(at * len(own))]
            for (name, own), at in zip(values.items(), point, strict=True)
        }
        for point in points
    ]


# The first three of each are the openings that were chosen by hand, on tables outside the corpus.
CANDIDATES = {
    "lightgbm": listed(
        "num_leaves min_child_samples colsample_bytree reg_lambda extra_trees",
        *[(8, 10, 0.5, 0.316, False), (48, 8, 0.8, 0.316, False), (20, 5, 0.5, 0.316, True)],
    )
    + drawn(
        13,
        num_leaves=[4, 8, 16, 32, 64],
        min_child_samples=[2, 5, 10, 20, 40],
        colsample_bytree=[0.3, 0.5, 0.7, 1.0],
        reg_lambda=[0.03, 0.3, 2.0, 10.0],
        extra_trees=[False, True],
    ),
    "xgboost": listed(
        "max_depth min_child_weight colsample_bytree reg_lambda",
        *[(4, 1.0, 0.5, 1.0), (9, 0.3, 0.8, 1.0), (2, 1.0, 0.5, 1.0)],
    )
    + drawn(
        9,
        max_depth=[2, 3, 4, 6, 8],
        min_child_weight=[0.1, 0.3, 1.0, 3.0],
        colsample_bytree=[0.3, 0.5, 0.7, 1.0],
        reg_lambda=[0.1, 1.0, 3.0, 10.0],
    ),
    "gradient_boosting": listed(
        "max_leaf_nodes min_samples_leaf",
        *[(8, 10), (28, 10), (4, 10), (8, 3), (16, 30), (6, 30), (24, 3)],
    ),
    "random_forest": listed(
        "max_features min_samples_leaf",
        *[(0.2, 1), (0.45, 1), (0.2, 3), (0.1, 1), (0.3, 3), (0.15, 8), (0.35, 8)],
    ),
    "extra_trees": listed(
        "max_features min_samples_leaf",
        *[(0.3, 1), (0.7, 1), (0.3, 3), (0.15, 1), (0.5, 1), (0.5, 3), (0.8, 6)],
    ),
    "tree": listed(
        "min_samples_leaf criterion",
        *[(leaf, how) for how in ("entropy", "gini") for leaf in (10, 25, 3, 6, 16, 50)],
    ),
}
BY_HAND = (0, 1, 2)


def winner(curves, fold):
    """The candidate and swept value that the other folds choose, by the search's own rule."""
    count = len(curves[0])
    steps = sorted(range(1, count), key=lambda step: min(step, count - step))
    inner = [(fold + step) % count for step in steps]
    best, best_at = 0, curves[0][inner].mean(axis=0).argmax()
    for number, curve in enumerate(curves[1:], 1):
        for reached in (inner[:2], inner):
            at = curve[reached].mean(axis=0).argmax()
            leads = curve[reached, at] - curves[best][reached, best_at]
            doubt = leads.std(ddof=1) / len(leads) ** 0.5 if reached is inner else 0
            if leads.mean() <= doubt + 1e-12:
                break
        else:
            best, best_at = number, at
    return best, best_at


class Replay:
    """One family's searches. An order is a tuple of positions among its candidates."""

    def __init__(self, folder, family):
        self.folder, self.family, self.candidates = folder, family, CANDIDATES[family]
        self.scores, self.result = cache(self._scores), cache(self._result)

    def _scores(self, table, number):
        return scores(self.folder, table, self.family, self.candidates[number])

    def _result(self, table, order):
        """The mean AUC, and the logarithm of the time."""
        curves, seconds = zip(*(self.scores(table, number) for number in order), strict=True)
        picks = [winner(curves, fold) for fold in range(len(curves[0]))]
        auc = np.mean([curves[best][fold, at] for fold, (best, at) in enumerate(picks)])
        outer = np.mean([seconds[best] for best, _ in picks])
        return auc, np.log2(outer + TRIAL_SHARE * sum(seconds))

    def merit(self, tables, order):
        auc, doublings = np.mean([self.result(table, order) for table in tables], axis=0)
        return auc - PRICE * doublings

    def greedy(self, tables):
        order = ()
        while len(order) < LENGTH:
            longer = [(*order, n) for n in range(len(self.candidates)) if n not in order]
            order = max(longer, key=lambda each: self.merit(tables, each))
        return order

    def gains(self, orders):
        """Of each table's order over the one by hand: mean AUC, its standard error, and time."""
        pairs = [(self.result(t, order), self.result(t, BY_HAND)) for t, order in orders.items()]
        auc, doublings = np.array([np.subtract(*pair) for pair in pairs]).T
        return auc.mean(), auc.std(ddof=1) / auc.size**0.5, 2 ** doublings.mean()


def described(gain, error, time):
    return f"{gain:+.4f} ± {error:.4f} in {time:.2f}x"


def report(replay, side, tables):
    teaching, checking = ([t for t in group if t in tables] for group in (TEACHING, CHECKING))
    without = {table: replay.greedy([t for t in teaching if t != table]) for table in teaching}
    gain, error, time = replay.gains(without)
    row = {"Family": replay.family, "Tables": side, "Left out": described(gain, error, time)}
    if gain < CONVINCING * error:
        return row
    order = replay.greedy(teaching)
    print(*(replay.candidates[number] for number in order), sep="\n", file=sys.stderr)
    return row | {"Checking tables": described(*replay.gains(dict.fromkeys(checking, order)))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--by", choices=CONDITIONS, default="rows < 1500")
    args = parser.parse_args()
    args.cache.mkdir(exist_ok=True)
    meeting = {table for table in STUDY if CONDITIONS[args.by](facts(args.cache, table))}
    sides = {args.by: meeting, "The others": set(STUDY) - meeting}
    print_table(
        report(Replay(args.cache, family), *side) for family in CANDIDATES for side in sides.items()
    )


if __name__ == "__main__":
    main()
