"""Which classes and which rows a family gets wrong."""

from dataclasses import replace

import numpy as np
import pandas as pd

from harness.base.arrays import Floats
from harness.data.dataset import Dataset
from harness.present.report import rows
from harness.present.report.blocks import Table
from harness.present.report.charts import BLUE, RED, Chart, Series, categories
from harness.present.report.classification.held_out import HeldOut
from harness.present.report.wording import short
from harness.tasks.classification import measures

MOST_CLASSES = 40
SIDE = 0.96
PALEST = 0.1  # so that a single mistake still shows


def confusion(held: HeldOut) -> Chart:
    matrix, count, title = held.confusion, held.target.width, "Confusion matrix"
    wrong = matrix.sum(axis=0) + matrix.sum(axis=1) - 2 * matrix.diagonal()
    shown = np.sort(np.argsort(-wrong, kind="stable")[:MOST_CLASSES])
    if shown.size < count:
        title += f": the {shown.size} most confused of {count} classes"
    names = [short(held.target.names[label], 24) for label in shown]
    cells, totals = matrix[np.ix_(shown, shown)], matrix.sum(axis=1)[shown]
    right = np.diag(cells.diagonal())
    series = [
        replace(_squares(right, totals, names, held), color=BLUE, name="right"),
        replace(_squares(cells - right, totals, names, held), color=RED, name="wrong"),
    ]
    what = "Total weights" if held.is_weighted else "Counts of rows"
    note = f"{what}; the darker a cell, the larger its share of the actual class."
    return Chart(title, categories(names, "predicted"), categories(names, "actual"), series, note)


def _squares(cells: Floats, totals: Floats, names: list[str], held: HeldOut) -> Series:
    actual, called = np.nonzero(cells)
    counts, unit = cells[actual, called], "Weight" if held.is_weighted else "Rows"
    texts = list(map(held.amount, counts))
    return Series(
        "boxes",
        called,
        actual,
        width=SIDE,
        height=SIDE,
        opacity=PALEST + (1 - PALEST) * counts / totals[actual],
        texts=texts,
        tips=[
            f"{unit} of {names[own]} called {names[other]}: {text}"
            for text, own, other in zip(texts, actual, called, strict=True)
        ],
    )


def by_class(held: HeldOut) -> Table:
    counts = measures.Counts(held.confusion, None, measures.Stakes())
    right, actual, called = map(pd.Series, (counts.right, counts.actual, counts.called))
    errors = held.confusion - np.diag(held.confusion.diagonal())
    columns = {
        "Class": held.target.names,
        "Weight" if held.is_weighted else "Rows": actual.map(held.amount),
        "Predicted": called.map(held.amount),
        "Recall": right / actual,
        "Precision": right / called,
        "F1": 2 * right / (actual + called),
    }
    if held.target.positive is None:
        columns["Most often taken for"] = [
            f"{held.target.names[row.argmax()]} ({held.amount(row.max())})" if row.any() else None
            for row in errors
        ]
    return Table.of(pd.DataFrame(columns), "Each class", digits=3)


def most_confident(held: HeldOut, dataset: Dataset | None) -> Table | None:
    confidence = pd.Series(held.proba[np.arange(held.y.size), held.predicted])
    worst = confidence[held.y != held.predicted].nlargest(rows.MOST_ROWS)
    if worst.empty:
        return None
    names, at = np.array(held.target.names), worst.index.to_numpy()
    facts = {
        "Actual": names[held.y[at]],
        "Predicted": names[held.predicted[at]],
        "Probability": worst.to_numpy(),
    }
    return rows.quoted_rows(held.rows[at], facts, held.truth[at].weights, dataset)
