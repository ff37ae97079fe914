"""How well a family's probabilities rank the rows, and whether they can be believed."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import confusion_matrix_at_thresholds

from harness.base.arrays import Floats
from harness.present.report.charts import BLUE, GREY, PALETTE, RED, Axis, Chart, Series, shares
from harness.present.report.classification.held_out import HeldOut
from harness.present.report.rows import binned_means
from harness.present.report.wording import quote, short

MOST_POINTS = 240  # in a chart, shared among its curves
FEWEST_POINTS = 60
FEWEST_TAKEN = 0.01  # the lift of the first few rows is luck, and would dwarf the rest


@dataclass(frozen=True)
class Ranked:
    """One class against the rest: the rows taken, rightly and wrongly, as the threshold falls."""

    name: str
    color: str
    right: Floats
    wrong: Floats

    @property
    def recall(self) -> Floats:
        return np.asarray(self.right / self.right[-1])

    @property
    def taken(self) -> Floats:
        return self.right + self.wrong


class Curves:
    """The positive class gets a curve; of several classes, each of the hardest does."""

    def __init__(self, held: HeldOut) -> None:
        self.held, self.positive = held, held.target.positive
        present = np.unique(held.y).tolist()
        labels, self.which = present, ", by class"
        if self.positive is not None:
            labels, self.which = [self.positive], ""
        elif len(present) > len(PALETTE):
            by_ease = sorted(present, key=lambda label: held.proba[held.y == label, label].mean())
            labels = sorted(by_ease[: len(PALETTE)])
            self.which = f": the {len(labels)} hardest of {len(present)} classes"
        self.ranked = [self._ranked(label, place) for place, label in enumerate(labels)]

    def _ranked(self, label: int, place: int) -> Ranked:
        held = self.held
        _, wrong, _, right, _ = confusion_matrix_at_thresholds(
            held.y == label, held.proba[:, label], sample_weight=held.truth.weights
        )
        name = short(held.target.names[label])
        name = name if self.positive is None else f"finding {quote(name)}"
        return Ranked(name, PALETTE[place], right, wrong)

    def _line(self, own: Ranked, x: Floats, y: Floats) -> Series:
        """Points spread evenly along the curve's length, so that its steep parts keep theirs."""
        steps = np.hypot(np.diff(x), np.diff(y) / (np.ptp(y) or 1))
        length, most = np.append(0, steps.cumsum()), MOST_POINTS // len(self.ranked)
        spots = np.linspace(0, length[-1], max(most, FEWEST_POINTS))
        kept = np.union1d(length.searchsorted(spots), [0, x.size - 1]).clip(max=x.size - 1)
        return Series("line", x[kept], y[kept], own.color, own.name)

    def _as_decided(self) -> tuple[float, float, float] | None:
        """Recall, false positive rate and precision of the labels that were given."""
        if self.positive is None:
            return None
        called, is_member = self.held.predicted == self.positive, self.held.y == self.positive
        share = self.held.share
        return share(called, is_member), share(called, ~is_member), share(is_member, called)

    def roc(self) -> Chart:
        series = [Series("guide", [0, 1], [0, 1], GREY, "chance")]
        for own in self.ranked:
            rates = np.append(0, own.wrong / own.wrong[-1]), np.append(0, own.recall)
            series.append(self._line(own, *rates))
        if decided := self._as_decided():
            series.append(Series("dots", [decided[1]], [decided[0]], RED, "as predicted"))
        x, y = shares("false positive rate"), shares("true positive rate (recall)")
        return Chart(f"ROC curve{self.which}", x, y, series, _noted("Top left is best.", self.held))

    def precision_recall(self) -> Chart:
        series = []
        for own in self.ranked:
            precision = own.right / own.taken  # holds from the recall before, so draw it in steps
            recall = np.append(0, own.recall.repeat(2)[:-1])
            series.append(self._line(own, recall, precision.repeat(2)))
        if (decided := self._as_decided()) and not np.isnan(decided[2]):
            series.append(Series("dots", [decided[0]], [decided[2]], RED, "as predicted"))
        x, y = shares("recall"), shares("precision")
        return Chart(
            f"Precision and recall{self.which}",
            x,
            y,
            series,
            _noted("Top right is best.", self.held),
        )

    def lift(self) -> Chart:
        series = [Series("guide", [0, 1], [1, 1], GREY, "chance")]
        for own in self.ranked:
            taken = own.taken / own.taken[-1]
            steady = taken >= FEWEST_TAKEN
            series.append(self._line(own, taken[steady], (own.recall / taken)[steady]))
        note = "How much more common the class is among the rows taken than among all."
        x, y = shares("share of rows taken, most probable first"), Axis("times the base rate")
        return Chart(f"Lift{self.which}", x, y, series, _noted(note, self.held))


def _noted(note: str, held: HeldOut) -> str:
    return f"{note} Rows count by their weights." if held.is_weighted else note


def calibration(held: HeldOut) -> Chart:
    positive = held.target.positive
    if positive is None:
        hit, said = held.y == held.predicted, held.proba.max(axis=1)
        x, y = "probability of the predicted class", "share predicted rightly"
    else:
        hit, said = held.y == positive, held.proba[:, positive]
        x, y = (
            "predicted probability",
            f"share that is {quote(short(held.target.positive_name, 16))}",
        )
    expected, found = binned_means(said.clip(0, 1), hit.astype(float), held.truth.weights)
    series = [
        Series("guide", [0, 1], [0, 1], GREY, "perfect"),
        Series("line", expected, found, BLUE),
        Series("dots", expected, found, BLUE, "rows of similar probability", size=3),
    ]
    note = "On the diagonal, a probability means what it says."
    return Chart("Calibration", shares(x), shares(y), series, _noted(note, held))
