"""What the first screen and the methods say about classes and thresholds."""

import json

import numpy as np

from harness.present.report.classification.held_out import HeldOut, objective_of
from harness.present.report.wording import counted, listed, quote
from harness.store.stored import StoredRun

MOST_CLASSES = 6


def predicted(run: StoredRun) -> str:
    target = run.target
    if target.positive_name is None:
        return f"{quote(target.column)} ({target.width} classes)"
    return f"{quote(target.column)} (two classes, with {quote(target.positive_name)} as positive)"


def question(run: StoredRun, held: HeldOut | None) -> str:
    """What is predicted, for someone who has not seen the data."""
    target = run.target
    names = [quote(name) for name in target.names]
    if held and held.y.size == run.metadata["rows"]:  # else its shares are not the table's
        counts = np.bincount(held.y, minlength=target.width)
        order = np.argsort(-counts, kind="stable")
        names = [f"{names[each]} ({percent(counts[each] / counts.sum())})" for each in order]
    if target.width > MOST_CLASSES:
        return (
            f"which of {target.width} classes {quote(target.column)} is: {listed(names, 3, 'or')}"
        )
    return f"whether {quote(target.column)} is {listed(names, joint='or')}"


def percent(share: float) -> str:
    """Never rounded to none or all of them."""
    digits = next((n for n in range(5) if 0 < round(100 * share, n) < 100), 0)
    return f"{share:.{digits}%}"


def metric_name(run: StoredRun) -> str:
    metric = run.metric
    options = listed(f"{name} = {getattr(run.settings, name):g}" for name in metric.options)
    name = f"{metric.name} ({options})" if options else metric.name
    if metric.is_macro and run.target.positive_name is None:
        return f"{name}, averaged over the classes"
    return name


def positive_class(run: StoredRun) -> str:
    name = run.target.positive_name
    return "" if name is None else f"The positive class is {quote(name)}."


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
    return [_calibration(run), _threshold(run)]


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
