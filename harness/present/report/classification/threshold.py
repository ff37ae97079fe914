"""What moving the threshold of a binary classifier would do."""

import numpy as np

from harness.base.arrays import Floats, Ints
from harness.present.report.blocks import Dial, Reading
from harness.present.report.charts import BLUE, INK, ORANGE, RED, Chart, Series, shares
from harness.present.report.classification.held_out import HeldOut, objective_of
from harness.present.report.wording import quote, sentences
from harness.store.stored import StoredRun
from harness.tasks.classification.measures import Counts, confusion_by_threshold
from harness.tasks.metrics import METRICS
from harness.tasks.truth import Truth

LINES = {"recall": ORANGE, "precision": BLUE, "f1": INK}
OWN_THRESHOLDS = "Scores and the confusion matrix use each fold's own threshold, so they differ."


def dial(run: StoredRun, family: str, held: HeldOut) -> Dial | None:
    positive = held.target.positive
    if positive is None:
        return None
    start = float(run.row(family)["threshold"])
    stops = _stops(held.proba[:, positive], start)
    matrices = confusion_by_threshold(Truth(held.y), held.proba, stops, positive)
    names = [*LINES, "specificity", *([run.metric.name] if run.metric.needs is Counts else [])]
    rates = {name: objective_of(run).score_counts(matrices, METRICS[name]) for name in names}
    # The precision of calling nothing positive is unknown, not zero.
    rates["precision"] = np.where(matrices[..., positive].any(axis=-1), rates["precision"], np.nan)
    series = [Series("line", stops, rates[name], color, name) for name, color in LINES.items()]
    series.append(Series("guide", [start] * 2, [0, 1], RED, f"final recipe: {start:.3g}"))
    note = sentences(
        f"A row is called {quote(held.target.positive_name)} when its probability reaches the "
        "threshold. One that is picked from this chart will do a little worse on new rows.",
        OWN_THRESHOLDS
        if objective_of(run).tunes_threshold and run.folds["fold"].nunique() > 1
        else "",
    )
    chart = Chart("Moving the threshold", shares("threshold"), shares(""), series, note)
    readings = [Reading(name, _numbers(values)) for name, values in rates.items()]
    return Dial(chart, stops.tolist(), start, readings + _counts(matrices.astype(int), positive))


def _stops(proba: Floats, start: float) -> Floats:
    """Every hundredth, and more where the rows are, since a rare class's may all be near 0."""
    crowded = [float(f"{each:.3g}") for each in np.quantile(proba, np.linspace(0, 1, 51))]
    return np.unique(np.clip([*np.arange(101) / 100, *crowded, start], 0, 1))


def _numbers(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else round(value, 3) for value in values.tolist()]


def _counts(matrices: Ints, positive: int) -> list[Reading]:
    negative = 1 - positive
    cells = {
        "found (true positives)": (positive, positive),
        "missed (false negatives)": (positive, negative),
        "false alarms (false positives)": (negative, positive),
        "cleared (true negatives)": (negative, negative),
    }
    return [
        Reading(name, matrices[:, actual, called].tolist(), is_count=True)
        for name, (actual, called) in cells.items()
    ]
