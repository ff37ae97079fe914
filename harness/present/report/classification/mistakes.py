"""Which classes and which rows a family gets wrong."""

from dataclasses import replace

import numpy as np
import pandas as pd

from harness.base.arrays import Ints
from harness.data.dataset import Dataset
from harness.present.report.blocks import Table
from harness.present.report.charts import BLUE, RED, Chart, Series, categories
from harness.present.report.classification.held_out import HeldOut
from harness.present.report.wording import counted, short
from harness.tasks.classification import measures

MOST_CLASSES = 40
MOST_MISTAKES = 10
MOST_COLUMNS = 20
LONGEST_CELL = 400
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
        replace(_squares(right, totals, names), color=BLUE, name="right"),
        replace(_squares(cells - right, totals, names), color=RED, name="wrong"),
    ]
    note = "Counts of rows; the darker a cell, the larger its share of the actual class."
    return Chart(title, categories(names, "predicted"), categories(names, "actual"), series, note)


def _squares(cells: Ints, totals: Ints, names: list[str]) -> Series:
    actual, called = np.nonzero(cells)
    counts = cells[actual, called]
    return Series(
        "boxes",
        called,
        actual,
        width=SIDE,
        height=SIDE,
        opacity=PALEST + (1 - PALEST) * counts / totals[actual],
        texts=[f"{rows:,}" for rows in counts],
        tips=[
            f"{counted(rows, 'row')} of {names[own]} called {names[other]}"
            for rows, own, other in zip(counts.tolist(), actual, called, strict=True)
        ],
    )


def by_class(held: HeldOut) -> Table:
    counts = measures.Counts(held.confusion, None, measures.Stakes())
    right, actual, called = map(pd.Series, (counts.right, counts.actual, counts.called))
    errors = held.confusion - np.diag(held.confusion.diagonal())
    columns = {
        "Class": held.target.names,
        "Rows": actual.astype(int),
        "Predicted": called.astype(int),
        "Recall": right / actual,
        "Precision": right / called,
        "F1": 2 * right / (actual + called),
    }
    if held.target.positive is None:
        columns["Most often taken for"] = [
            f"{held.target.names[row.argmax()]} ({row.max():,})" if row.any() else None
            for row in errors
        ]
    return Table.of(pd.DataFrame(columns), "Each class", digits=3)


def most_confident(held: HeldOut, dataset: Dataset | None) -> Table | None:
    """With the rows' own cells, where the data is at hand."""
    confidence = pd.Series(held.proba[np.arange(held.y.size), held.predicted])
    worst = confidence[held.y != held.predicted].nlargest(MOST_MISTAKES)
    if worst.empty:
        return None
    names, at = np.array(held.target.names), worst.index
    columns = {
        "Row": [f"row\N{NO-BREAK SPACE}{row}" for row in held.rows[at]],
        "Actual": names[held.y[at]],
        "Predicted": names[held.predicted[at]],
        "Probability": worst.to_numpy(),
    }
    parts = [pd.DataFrame(columns)]
    if dataset:
        shown = [*dataset.schema.names("identifier"), *dataset.schema.inputs][:MOST_COLUMNS]
        cells = dataset.table[[name for name in shown if name in dataset.table]].loc[held.rows[at]]
        parts.append(cells.astype(object).map(_cell, na_action="ignore").reset_index(drop=True))
    return Table.of(pd.concat(parts, axis=1), digits=3)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e16 else f"{value:.6g}"
    return short(value, LONGEST_CELL)
