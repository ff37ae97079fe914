"""What moving the threshold of a binary classifier would do."""

import json
from collections.abc import Callable
from functools import cached_property

import numpy as np

from harness.base.arrays import Floats
from harness.base.blame import FamilyFault
from harness.errors import RunError
from harness.present import terms
from harness.present.report.blocks import Dial, Reading
from harness.present.report.charts import BLUE, INK, ORANGE, RED, Axis, Chart, Series, shares
from harness.present.report.classification.held_out import HeldOut, objective_of
from harness.present.report.wording import quote, sentences
from harness.store.scored import ScoredFold, scored_folds
from harness.store.stored import StoredRun
from harness.tasks.classification.measures import Counts, Decisions, confusion_by_threshold
from harness.tasks.metrics import METRICS

LINES = {"recall": ORANGE, "precision": BLUE, "f1": INK}
STEPS = 100
OWN_STEPS = 25  # each call of a user's metric takes a while
OWN_THRESHOLDS = "Scores and the confusion matrix use each fold's own threshold, so they differ."


class OwnMetricCurves:
    """A user's metric of labels at any threshold. `errors` say why it could not be had."""

    def __init__(self, run: StoredRun) -> None:
        self.run, self.errors = run, list[Exception]()

    @property
    def applies(self) -> bool:
        return self.run.metric.needs is Decisions and not self.errors

    @cached_property
    def _folds(self) -> list[ScoredFold]:
        return [fold for fold in scored_folds(self.run, with_columns=True) if fold.repeat == 0]

    def at(self, stops: Floats, family: str) -> Floats | None:
        """The mean over the folds, as a score is: it may be a sum, which pooling would multiply."""
        try:
            return np.asarray(np.mean([self._in(f, stops, family) for f in self._folds], axis=0))
        except (RunError, FamilyFault) as error:
            self.errors.append(error)
            return None

    def _in(self, fold: ScoredFold, stops: Floats, family: str) -> Floats:
        objective, proba = objective_of(self.run), fold.outputs[family]
        cleared = np.sort(proba[:, objective.target.positive]).searchsorted(stops)
        _, firsts, same = np.unique(cleared, True, True)  # equal cuts are judged once
        return np.array([objective.score(fold.truth, proba, each) for each in stops[firsts]])[same]


def dial(run: StoredRun, family: str, held: HeldOut, own: OwnMetricCurves) -> Dial | None:
    positive = held.target.positive
    if positive is None:
        return None
    start = float(run.row(family)["threshold"])
    stops = _stops(held.proba[:, positive], start, OWN_STEPS if own.applies else STEPS)
    # With no threshold, the first class takes a tie.
    loses_ties = positive == 1 and json.loads(run.row(family)["recipe"]).get("threshold") is None
    cuts = np.where(loses_ties & (stops == start), np.nextafter(start, 1), stops)
    matrices = confusion_by_threshold(held.truth, held.proba, cuts, positive)
    is_any_tied = loses_ties and (held.proba[:, positive] == start).any()
    rates = {
        n: objective_of(run).score_counts(matrices, METRICS[n]) for n in (*LINES, "specificity")
    }
    # The precision of calling nothing positive is unknown, not zero.
    is_any_called = cuts <= held.proba[:, positive].max()
    rates["precision"] = np.where(is_any_called, rates["precision"], np.nan)
    series = [Series("line", stops, rates[name], color, name) for name, color in LINES.items()]
    series.append(Series("guide", [start] * 2, [0, 1], RED, f"final recipe: {start:.3g}"))
    note = sentences(
        f"A row is called {quote(held.target.positive_name)} when its probability reaches the "
        "threshold.",
        "At 0.5 it must exceed it, as in the final recipe." if is_any_tied else "",
        "One that is picked from this chart will do a little worse on new rows.",
        "" if run.folds.query("family == @family")["threshold"].eq(start).all() else OWN_THRESHOLDS,
        "Rates and totals are by weight." if held.is_weighted else "",
    )
    charts = [Chart("Moving the threshold", shares("threshold"), shares(""), series, note)]
    readings = [_reading(name, values, "{:.3f}".format) for name, values in rates.items()]
    name, written = run.metric.name, terms.digits_of(run).score
    if own.applies and (scores := own.at(stops, family)) is not None:
        readings.append(_reading(f"your {name}" if name in rates else name, scores, written))
        if np.isfinite(scores).any():
            charts.append(_by_threshold(name, stops, scores, start, "The mean over the folds"))
    elif run.metric.needs is Counts and name not in rates:
        scores = objective_of(run).score_counts(matrices)
        readings.append(_reading(name, scores, written))
        charts.append(_by_threshold(name, stops, scores, start, "Over all the folds' rows"))
    return Dial(charts, stops.tolist(), start, readings + _counts(matrices, positive, held))


def _by_threshold(name: str, stops: Floats, scores: Floats, start: float, how: str) -> Chart:
    known = scores[np.isfinite(scores)]
    series = [
        Series("line", stops, np.where(np.isfinite(scores), scores, np.nan), BLUE, name),
        Series("guide", [start] * 2, [known.min(), known.max()], RED),
    ]
    note = f"{how}, with one threshold for all of them."
    return Chart(f"{name} by threshold", shares("threshold"), Axis(name), series, note)


def _stops(proba: Floats, start: float, steps: int) -> Floats:
    """Even steps, and more where the rows are, since a rare class's may all be near 0."""
    crowded = np.quantile(proba, np.linspace(0, 1, steps // 2 + 1))
    stops = [*np.arange(steps + 1) / steps, *(float(f"{each:.3g}") for each in crowded), start]
    return np.unique(np.clip(stops, 0, 1))


def _reading(name: str, values: Floats, written: Callable[[float], str]) -> Reading:
    return Reading(name, [written(each) if np.isfinite(each) else "none" for each in values])


def _counts(matrices: Floats, positive: int, held: HeldOut) -> list[Reading]:
    negative = 1 - positive
    cells = {
        "found (true positives)": (positive, positive),
        "missed (false negatives)": (positive, negative),
        "false alarms (false positives)": (negative, positive),
        "cleared (true negatives)": (negative, negative),
    }
    return [
        Reading(name, list(map(held.amount, matrices[:, actual, called])), is_count=True)
        for name, (actual, called) in cells.items()
    ]
