"""What the first screen and the methods say about classes and thresholds."""

import json

import numpy as np

from harness.present.report.classification.held_out import HeldOut, objective_of
from harness.present.report.wording import counted, listed, percent, quote
from harness.store.stored import StoredRun
from harness.tasks.classification.target import Classes
from harness.tasks.truth import Truth

MOST_CLASSES = 6


def predicted(target: Classes) -> str:
    if target.positive_name is None:
        return f"{quote(target.column)} ({target.width} classes)"
    return f"{quote(target.column)} (two classes, with {quote(target.positive_name)} as positive)"


def question(target: Classes, truth: Truth | None) -> str:
    names = [quote(name) for name in target.names]
    if truth is not None:
        counts = np.bincount(truth.y, truth.weights, minlength=target.width)
        order = np.argsort(-counts, kind="stable")
        of = "" if truth.weights is None else " of the weight"
        names = [f"{names[each]} ({percent(counts[each] / counts.sum())}{of})" for each in order]
    if target.width > MOST_CLASSES:
        return (
            f"which of {target.width} classes {quote(target.column)} is: {listed(names, 3, 'or')}"
        )
    return f"whether {quote(target.column)} is {listed(names, joint='or')}"


def never_predicted(family: str, held: HeldOut) -> str:
    missed = np.setdiff1d(held.y, held.predicted)
    if not missed.size:
        return ""
    names = listed((quote(held.target.names[label]) for label in missed), 8, "or")
    rows = int(np.isin(held.y, missed).sum())
    return (
        f"{family} never predicts {names}, so it is wrong about every such row "
        f"({rows:,} of {counted(held.y.size, 'scored row')})."
    )


def decisions(run: StoredRun) -> list[str]:
    own = [name for name in run.ranked if json.loads(run.row(name)["recipe"]).get("own_decisions")]
    if own == run.ranked:
        return ["Labels were those of each estimator's own predict method."]
    exceptions = f"The exception was {listed(own)}, whose own predict method gave the labels."
    return [_calibration(run), _threshold(run), exceptions if own else ""]


def _calibration(run: StoredRun) -> str:
    folds = run.folds[run.folds["family"].isin(run.ranked)]
    is_calibrated = folds["recipe"].map(lambda text: "calibration" in json.loads(text))
    if is_calibrated.all():
        return "Probabilities were calibrated on inner predictions."
    if not is_calibrated.any():
        return ""
    families = listed(folds["family"][is_calibrated].unique())
    return (
        f"In {counted(int(is_calibrated.sum()), 'pipeline')} (of {families}), probabilities were "
        "calibrated on inner predictions."
    )


def _threshold(run: StoredRun) -> str:
    objective = objective_of(run)
    if objective.threshold is not None:
        return f"The decision threshold was fixed at {objective.threshold:g}."
    if not objective.tunes_threshold or run.trials["fold"].isna().all():
        return "The most probable class was predicted."
    floor = f", for a recall of at least {objective.min_recall:g}" if objective.min_recall else ""
    return f"The decision threshold was tuned on inner out-of-fold predictions{floor}."
