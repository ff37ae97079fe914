"""Scored rows in a table, or in bins, with their weights."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from harness.base.arrays import Floats, Ints
from harness.data.dataset import Dataset
from harness.present.report.blocks import Table
from harness.present.report.wording import short

MOST_ROWS = 10
MOST_COLUMNS = 20
LONGEST_CELL = 400
BINS = 10


def quoted_rows(
    rows: Ints, facts: Mapping[str, ArrayLike], weights: Floats | None, dataset: Dataset | None
) -> Table:
    """With the rows' own cells, where the data is at hand."""
    columns = {"Row": [f"row\N{NO-BREAK SPACE}{row}" for row in rows], **facts}
    if weights is not None:
        columns["Weight"] = list(map(_cell, weights))
    parts = [pd.DataFrame(columns)]
    if dataset:
        shown = [*dataset.schema.names("identifier"), *dataset.schema.inputs][:MOST_COLUMNS]
        cells = dataset.table[[name for name in shown if name in dataset.table]].loc[rows]
        parts.append(cells.astype(object).map(_cell, na_action="ignore").reset_index(drop=True))
    return Table.of(pd.concat(parts, axis=1), digits=3)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e16 else f"{value:.6g}"
    return short(value, LONGEST_CELL)


def quantiles(values: Floats, shares: ArrayLike, weights: Floats | None) -> Floats:
    return np.asarray(
        np.quantile(values, np.asarray(shares), method="inverted_cdf", weights=weights)
    )


def binned_means(x: Floats, y: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Of both, in bins of `x` that weigh about the same."""
    bins = quantiles(x, np.arange(1, BINS) / BINS, weights).searchsorted(x)
    weights = np.ones(x.size) if weights is None else weights
    totals = np.bincount(bins, weights)
    across, down = (np.bincount(bins, weights * each)[totals > 0] for each in (x, y))
    return across / totals[totals > 0], down / totals[totals > 0]
