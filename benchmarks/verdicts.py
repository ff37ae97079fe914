"""How often a truly best family keeps its star, and how often intervals hold the true score.

    python benchmarks/verdicts.py CACHE [SEED [classification] [regression] [subgroups]]

The fits are real, and are kept in the folder CACHE. F1 is taken at a threshold tuned on the other
folds' predictions, except in a hold-out split; accuracy at one half.
"""

import pickle
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table
from scipy.stats import norm
from worlds import FileWorld, QuantityWorld, SiblingWorld, World, fitted_run

from harness.stats.best import against_leader
from harness.stats.estimates import Estimate
from harness.stats.inflation import Inflation
from harness.stats.jackknife import Jackknife
from harness.tasks.truth import Truth

CLASSES = {
    "Noise, 50 rows": World(50, 150, signal=0),
    "Noise, 300 rows": World(300, 100, signal=0),
    "Noise, 5,000 rows": World(5000, 50, signal=0),
    "Signal, 50 rows": World(50, 150),
    "Signal, 300 rows": World(300, 100),
    "Signal, 5,000 rows": World(5000, 50),
    "Almost separable, 100 rows": World(100, 100, signal=4),
    "5% positive, 300 rows": World(300, 100, signal=1.5, shares=(0.95, 0.05)),
    "Five classes, 300 rows": World(300, 60, signal=2, shares=(0.4, 0.3, 0.15, 0.1, 0.05)),
    "Noise, 40 groups of 10": World(400, 100, signal=0, split="groups"),
    "Signal, 40 groups of 10": World(400, 100, split="groups"),
    "Signal, 5 groups of 60": World(300, 60, split="groups", group_rows=60, shares_label=False),
    "Time order, 900 rows": World(900, 60, split="time"),
    "Stretches, subjects of 10 in 900 rows": FileWorld(900, 100),
    "Stretches, subjects of 60 in 900 rows": FileWorld(900, 100, group_rows=60, shares_label=False),
    "Stretches, sorted by three classes": FileWorld(
        900, 100, signal=3, shares=(0.4, 0.3, 0.3), is_sorted=True
    ),
    "Stretches, sorted and almost separable": FileWorld(900, 100, signal=5, is_sorted=True),
    "Hold-out, 500 rows": World(500, 100, split="hold-out"),
    "Three repeats, 200 rows": World(200, 40, split="repeats"),
    "11 equal LDAs, 200 rows": World(200, 100, twins="lda"),
    "11 equal LDAs on noise, 200 rows": World(200, 100, signal=0, twins="lda"),
    "11 LDAs of one signal, 1,000 rows": SiblingWorld(1000, 100, twins="lda"),
    "11 equal LDAs, weak signal, 300 rows": World(300, 100, signal=0.4, twins="lda"),
    "11 LDAs of one weak signal, 500 rows": SiblingWorld(500, 100, signal=0.4, twins="lda"),
    "11 KNNs of one signal, 500 rows": SiblingWorld(500, 100, twins="knn_15"),
    "11 trees of one signal, 500 rows": SiblingWorld(500, 100, signal=2, twins="tree"),
    "11 boosters of one signal, 500 rows": SiblingWorld(500, 100, twins="boosting"),
    "11 equal trees, 200 rows": World(200, 100, twins="tree"),
    "11 equal tuned trees, 1,000 rows": World(1000, 100, twins="tuned_tree"),
    "11 equal random trees, 5,000 rows": World(5000, 100, twins="random_tree"),
    "3 equal random trees, 5,000 rows": World(5000, 150, twins="random_tree", twin_count=3),
}
QUANTITIES = {
    **{
        f"{errors.capitalize()} errors, {rows:,} rows": QuantityWorld(rows, 100, errors=errors)
        for errors in ("normal", "heavy", "skewed")
        for rows in (50, 300, 2000)
    },
    **{
        f"Uneven weights, {rows:,} rows": QuantityWorld(rows, 100, unevenness=1.5)
        for rows in (50, 300, 2000)
    },
    "Heavy errors alone, 300 rows": QuantityWorld(300, 100, signal=0, errors="heavy"),
    "5 equal ridges, heavy errors, 100 rows": QuantityWorld(
        100, 100, errors="heavy", twins="ridge", twin_count=5
    ),
    "5 equal trees, uneven weights, 300 rows": QuantityWorld(
        300, 100, unevenness=1.5, twins="tree", twin_count=5
    ),
}
WORLDS = {"classification": CLASSES, "regression": QUANTITIES}
SUBGROUPS = World(200, 150)


def fitted_runs(world, cache, name, seed):
    path = Path(cache, f"{name} {seed}.pkl")
    if not path.exists():
        runs = [fitted_run(world, seed, number) for number in range(world.runs)]
        path.write_bytes(pickle.dumps(runs))
    return pickle.loads(path.read_bytes())


def thresholds(objective, folds, position):
    """One for each learner, from the other folds of the first repeat."""
    others = [fold for number, fold in enumerate(folds[:5]) if number != position % 5]
    if objective.metric.name != "f1" or not others or objective.target.positive is None:
        return [None] * len(folds[0][2])
    truth = Truth.joined([truth for truth, _, _ in others])
    outputs = np.concatenate([outputs for _, _, outputs in others], axis=1).astype(float)
    return [objective.settled_threshold(truth, each) for each in outputs]


def judged(world, objective, folds, fresh):
    """What the product says of one run, beside each learner's score on fresh rows."""
    names, records = list(world.learners()), []
    for position, (truth, units, outputs) in enumerate(folds):
        units, times = (None, units) if world.split == "time" else (units, None)
        jackknife = Jackknife(
            objective,
            truth,
            min(len(folds), 5),
            units,
            times,
            are_stretches=world.split == "stretches",
        )
        cuts = thresholds(objective, folds, position)
        for name, own, cut in zip(names, outputs.astype(float), cuts, strict=True):
            place = {"family": name, "repeat": position // 5, "fold": position % 5}
            score = float(objective.score(truth, own, cut))
            records.append({**place, "score": score, **jackknife.luck(own, cut)})
    records = pd.DataFrame(records)
    merit = objective.sign * records.groupby("family")["score"].mean().drop("baseline")
    ranked = list(merit.sort_values(ascending=False).index)
    found = against_leader(records, ranked, objective.metric, 0.01).set_index("family")
    position, truth, outputs = fresh
    cuts = thresholds(objective, folds, position)
    on_fresh = [
        float(objective.score(truth, own, cut))
        for own, cut in zip(outputs.astype(float), cuts, strict=True)
    ]
    return found.assign(fresh=pd.Series(on_fresh, names), leads=found.index == ranked[0])


def rates(world, metric, runs):
    objective = world.objective(metric)
    everything = pd.concat(judged(world, objective, *run) for run in runs)
    rows, baseline = everything.drop("baseline"), everything.loc["baseline"]
    truth = rows.groupby("family")["fresh"].mean()
    if world.twins or (world.signal == 0 and metric == "auc"):  # equal by construction
        truth[:] = truth.mean()
    merit = objective.sign * truth
    covers = truth[rows.index].between(rows["score_low"], rows["score_high"])
    return {
        "kept": rows.loc[merit.index[merit == merit.max()], "tied"].mean(),
        "covered": covers.mean(),
        "leader": covers[rows["leads"].to_numpy()].mean(),
        "starred": rows["tied"].sum() / len(runs),
        "beats": (baseline["difference_high"] < 0).mean(),
    }


def measure(name, world, runs):
    found = pd.DataFrame([rates(world, metric, runs) for metric in world.metrics])
    shares = {
        "Best family kept, %": "kept",
        "Intervals cover, %": "covered",
        "The leader's covers, %": "leader",
        "Beats the baseline, %": "beats",
    }
    cells = {
        title: found[key].map(lambda share: f"{100 * share:.0f}") for title, key in shares.items()
    }
    return {
        "World": name,
        "Runs": len(runs),
        **{title: " / ".join(each) for title, each in cells.items()},
        f"Stars under {world.metrics[0]}": f"{found['starred'][0]:.1f}",
    }


def subgroup_interval(objective, is_right, share):
    truth, outputs = Truth(np.ones(is_right.size, int)), np.eye(2)[is_right.astype(int)]
    luck = Jackknife(objective, truth, 1).luck(outputs, None)
    estimate = Estimate.of(pd.DataFrame([{"repeat": 0, "score": is_right.mean(), **luck}]))
    return replace(estimate, inflation=Inflation.of_part(share)).interval_of_few((0, 1))


def subgroup_rates(world, runs, share):
    """Accuracy on the rows that are lowest in one of the models' columns."""
    objective, found, fresh = world.objective("accuracy"), [], []

    def rights(truth, outputs):
        is_member = truth.columns["column"].to_numpy() < norm.ppf(share)
        return (outputs.argmax(axis=-1) == truth.y)[:-1, is_member]

    for folds, (_, truth, outputs) in runs:
        fresh.append(rights(truth, outputs).mean(axis=1))
        pooled = np.hstack([rights(truth, outputs) for truth, _, outputs in folds])
        found.append([subgroup_interval(objective, each, share) for each in pooled])
    (low, high), truth = np.transpose(found, (2, 0, 1)), np.mean(fresh, axis=0)
    covers = ((low <= truth) & (truth <= high)).mean(axis=0)
    return {
        "Rows in the subgroup, about": round(share * world.rows),
        "Intervals cover, %": f"{100 * covers.mean():.0f}",
        "For the worst learner, %": f"{100 * covers.min():.0f}",
        "Mean width": f"{np.mean(high - low):.2f}",
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    cache, seed = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    cache.mkdir(parents=True, exist_ok=True)
    parts = sys.argv[3:] or [*WORLDS, "subgroups"]
    for worlds in (WORLDS[task] for task in parts if task in WORLDS):
        print(f"Each cell gives {' / '.join(next(iter(worlds.values())).metrics)}.\n")
        print_table(
            measure(name, world, fitted_runs(world, cache, name, seed))
            for name, world in worlds.items()
        )
    if "subgroups" in parts:
        runs = fitted_runs(SUBGROUPS, cache, "Subgroups", seed)
        print_table(subgroup_rates(SUBGROUPS, runs, share) for share in (0.06, 0.15, 0.5))
