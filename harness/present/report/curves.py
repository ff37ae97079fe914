"""Figures and tables from one family's held-out predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn import metrics
from sklearn.calibration import calibration_curve

from harness.present.report.style import BLUE, GREY, ORANGE, RED, axes, class_colors, short, styled
from harness.store.stored import StoredRun

MOST_POINTS = 400
MOST_CURVES = 10
MOST_NUMBERED = 20


@dataclass(frozen=True)
class HeldOut:
    """The first repeat's predictions, in which each row is scored once."""

    rows: Any
    y: Any
    predicted: Any
    proba: Any
    classes: list[str]
    positive: int | None
    threshold: float | None

    @classmethod
    def of(cls, run: StoredRun, family: str) -> "HeldOut":
        found = run.predictions(family).query("repeat == 0")
        code = pd.Index(run.target.names).get_indexer
        return cls(
            found["row"].to_numpy(),
            code(found["actual"]),
            code(found["predicted"]),
            np.stack(found["proba"].to_list()),
            run.target.names,
            run.metadata["schema"]["target"]["positive"],
            run.table.set_index("family").loc[family, "threshold"],
        )

    def curves(self) -> list[tuple[int, Any]]:
        """The classes that get a curve, with their colours: the positive one, or the hardest."""
        if self.positive is not None:
            return [(self.positive, BLUE)]
        hardest = sorted(np.unique(self.y), key=lambda c: self.proba[self.y == c, c].mean())
        shown = sorted(hardest[:MOST_CURVES])
        return list(zip(shown, class_colors(len(shown)), strict=True))


def _draw(plot: Any, x: Any, y: Any, **style: Any) -> Any:
    kept = np.unique(np.linspace(0, len(x) - 1, MOST_POINTS).astype(int))
    return plot.plot(np.asarray(x)[kept], np.asarray(y)[kept], lw=1.5, **style)[0]


def _finish(plot: Any, held: HeldOut, lines: list[Any], point: tuple[float, float] | None) -> None:
    names = [short(held.classes[label], 22) for label, _ in held.curves()]
    if held.positive is not None and point:
        lines, names = plot.plot(*point, "o", color=RED), ["at each fold's threshold"]
    elif len(held.classes) > MOST_CURVES:
        plot.set_title(f"{plot.get_title('left')}: the {MOST_CURVES} hardest classes")
    plot.legend(lines, names, ncols=1 + (len(names) > 7))


@styled
def roc(held: HeldOut) -> Figure:
    figure, plot = axes("ROC curve", "false positive rate", "true positive rate (recall)")
    plot.plot([0, 1], [0, 1], ":", color=GREY)
    lines = [
        _draw(plot, *metrics.roc_curve(held.y == label, held.proba[:, label])[:2], color=color)
        for label, color in held.curves()
    ]
    label = held.curves()[0][0]
    called = held.predicted == label
    _finish(plot, held, lines, (called[held.y != label].mean(), called[held.y == label].mean()))
    return figure


@styled
def precision_recall(held: HeldOut) -> Figure:
    figure, plot = axes("Precision and recall", "recall", "precision")
    lines = []
    for label, color in held.curves():
        precision, recall, _ = metrics.precision_recall_curve(held.y == label, held.proba[:, label])
        lines.append(_draw(plot, recall, precision, color=color))
    is_member, called = held.y == held.curves()[0][0], held.predicted == held.curves()[0][0]
    plot.set_ylim(0, 1.02)
    _finish(plot, held, lines, (called[is_member].mean(), is_member[called].mean()))
    return figure


@styled
def thresholds(held: HeldOut) -> Figure | None:
    if held.positive is None:
        return None
    figure, plot = axes("Moving the threshold", "threshold")
    precision, recall, cuts = metrics.precision_recall_curve(
        held.y == held.positive, held.proba[:, held.positive]
    )
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    for name, values, color in (
        ("precision", precision, BLUE),
        ("recall", recall, ORANGE),
        ("F1", f1, "black"),
    ):
        _draw(plot, cuts, values[:-1], color=color, label=name)
    plot.axvline(held.threshold, color=RED, ls=":", label=f"final recipe: {held.threshold:.3g}")
    plot.set(xlim=(0, 1), ylim=(0, 1.02))
    plot.legend()
    return figure


@styled
def calibration(held: HeldOut) -> Figure:
    if held.positive is None:
        hit, said = held.y == held.predicted, held.proba.max(axis=1)
        labels = "probability given to the predicted class", "share predicted rightly"
    else:
        hit, said = held.y == held.positive, held.proba[:, held.positive]
        labels = "predicted probability", "share that is positive"
    figure, plot = axes("Calibration", *labels)
    found, expected = calibration_curve(
        hit, said.clip(0, 1), n_bins=10, strategy="quantile", pos_label=True
    )
    plot.plot([0, 1], [0, 1], ":", color=GREY)
    plot.plot(expected, found, "o-", color=BLUE)
    return figure


@styled
def lift(held: HeldOut) -> Figure:
    figure, plot = axes("Lift", "share of rows taken, most probable first", "times the base rate")
    lines = []
    for label, color in held.curves():
        false, true, _ = metrics.roc_curve(
            held.y == label, held.proba[:, label], drop_intermediate=False
        )
        base = np.mean(held.y == label)
        taken = (true * base + false * (1 - base))[1:]
        lines.append(_draw(plot, taken, true[1:] / taken, color=color))
    plot.axhline(1, ls=":", color=GREY)
    _finish(plot, held, lines, None)
    return figure


@styled
def confusion(held: HeldOut) -> Figure:
    count = len(held.classes)
    side = float(np.clip(2.6 + 0.33 * count, 3.6, 9))
    figure, plot = axes("Confusion matrix", "predicted", "actual", size=(side + 1.2, side))
    matrix = metrics.confusion_matrix(held.y, held.predicted, labels=range(count))
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    plot.pcolormesh(
        range(count),
        range(count),
        shares,
        cmap="Blues",
        vmin=0,
        vmax=1,
        rasterized=count > MOST_NUMBERED,
    )
    plot.invert_yaxis()
    if count <= 2 * MOST_NUMBERED:
        names = [short(name, 22) for name in held.classes]
        plot.set_xticks(
            range(count), names, **({"rotation": 45, "ha": "right"} if count > 3 else {})
        )
        plot.set_yticks(range(count), names)
    for actual, predicted in np.argwhere(matrix * (count <= MOST_NUMBERED)):
        color = "white" if shares[actual, predicted] > 0.6 else "black"
        text = f"{matrix[actual, predicted]:,}"
        plot.text(
            predicted,
            actual,
            text,
            ha="center",
            va="center",
            color=color,
            fontsize=9 - 2 * (count > 8),
        )
    return figure


def per_class(held: HeldOut) -> pd.DataFrame:
    found = metrics.precision_recall_fscore_support(
        held.y, held.predicted, labels=range(len(held.classes)), average=None, zero_division=0
    )
    names = ["Class", "Precision", "Recall", "F1", "Support"]
    return pd.DataFrame(dict(zip(names, [held.classes, *found], strict=True)))


def confident_mistakes(held: HeldOut, count: int = 12) -> pd.DataFrame:
    confidence = held.proba[np.arange(held.y.size), held.predicted]
    names = np.array(held.classes)
    rows = {"Row": held.rows, "Actual": names[held.y], "Predicted": names[held.predicted]}
    found = pd.DataFrame(rows | {"Probability": confidence})[held.y != held.predicted]
    return found.nlargest(count, "Probability").reset_index(drop=True)
