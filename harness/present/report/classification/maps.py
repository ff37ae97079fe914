"""Rows as dots in two dimensions, coloured by class."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from harness.base.arrays import Floats, Ints
from harness.base.blame import FamilyFault, family_code
from harness.data.dataset import Dataset
from harness.present.report.charts import GREY, INK, PALETTE, Axis, Chart, Series
from harness.present.report.classification.held_out import HeldOut
from harness.present.report.refit import Refit, some
from harness.present.report.reliance import TERMS, Reliance, worded_columns
from harness.present.report.wording import counted, short
from harness.recipe.recipe import pipeline_call

MOST_DOTS = 800
MOST_TRAINED = 5000
CELLS = 80  # along each side of the boundary's grid
FEW_VALUES = 5
FEW_PLACES = 10


def class_colors(dataset: Dataset) -> list[str]:
    """By class. When there are more classes than colours, the rarest are all grey."""
    counts = np.bincount(dataset.y, minlength=dataset.schema.target.width)
    common = np.sort(np.argsort(-counts, kind="stable")[: len(PALETTE)])
    colors = dict(zip(common.tolist(), PALETTE, strict=False))
    return [colors.get(label, GREY) for label in range(counts.size)]


def _dots(dataset: Dataset, points: Floats, y: Ints) -> list[Series]:
    colors = class_colors(dataset)
    names = dict(zip(colors, map(short, dataset.schema.target.names), strict=True))
    names[GREY], of_row = "other classes", np.array(colors)[y]
    series = []
    for color in (*PALETTE, GREY):
        if (own := points[of_row == color]).size:
            series.append(Series("dots", own[:, 0], own[:, 1], color, names[color], size=2.5))
    return series


def if_spread(chart: Chart | None) -> Chart | None:
    """Dots that pile up in a few places hide each other, and show nothing."""
    if chart is None:
        return None
    dots = [np.column_stack([each.x, each.y]) for each in chart.series if each.kind == "dots"]
    return chart if len(np.unique(np.concatenate(dots).round(9), axis=0)) >= FEW_PLACES else None


def _standardised(dataset: Dataset, rows: Ints) -> Floats:
    table, blocks = dataset.prepared.iloc[rows], dataset.schema.blocks
    parts: list[Any] = [np.empty((rows.size, 0))]
    if blocks["numeric"]:
        numbers = StandardScaler().fit_transform(table[blocks["numeric"]].to_numpy())
        parts.append(np.nan_to_num(numbers).clip(-5, 5))
    if blocks["categorical"]:
        parts.append(OneHotEncoder(max_categories=20).fit_transform(table[blocks["categorical"]]))
    words = TfidfVectorizer(token_pattern=TERMS + r"|\S", max_features=2000, sublinear_tf=True)
    parts += [words.fit_transform(table[name]) for name in worded_columns(dataset.schema)]
    return np.hstack([part.toarray() if sparse.issparse(part) else part for part in parts])


def error_map(dataset: Dataset, held: HeldOut) -> Chart | None:
    shown = some(np.arange(held.y.size), held.y, MOST_DOTS)
    matrix = _standardised(dataset, dataset.table.index.get_indexer(held.rows[shown]))
    if min(matrix.shape) < 2:
        return None
    points, y = PCA(2, random_state=0).fit_transform(matrix), held.y[shown]
    series = _dots(dataset, points, y)
    if (wrong := points[y != held.predicted[shown]]).size:
        series.append(Series("crosses", wrong[:, 0], wrong[:, 1], INK, "a mistake", size=3))
    note = f"{counted(y.size, 'row')} by actual class, placed so that similar rows are near."
    axes = Axis("first principal component"), Axis("second principal component")
    return Chart("Where the errors are", *axes, series, note)


def boundary(reliance: Reliance) -> Chart | None:
    """The same recipe, refitted on its two most important numeric columns alone."""
    refit, dataset = reliance.refit, reliance.dataset
    numeric = [name for name in reliance.numeric if name not in refit.recipe.coded]
    if len(numeric) < 2 or refit.is_raw:  # a user's pipeline needs all of its columns
        return None
    ranked = reliance.losses.sort_values(ascending=False).index.intersection(numeric)
    pair = sorted(ranked, key=lambda name: dataset.prepared[name].nunique() < FEW_VALUES)[:2]
    low, high = dataset.prepared[pair].quantile([0.005, 0.995]).to_numpy()
    if not (low < high).all():
        return None
    low, high = low - (high - low) / 20, high + (high - low) / 20
    size = (high - low) / CELLS
    x, y = np.linspace(low + size / 2, high - size / 2, CELLS).T
    called = _called(refit, pd.DataFrame({pair[0]: np.tile(x, CELLS), pair[1]: y.repeat(CELLS)}))
    if called is None:
        return None
    shown = refit.sample(refit.scored, MOST_DOTS)
    series = _regions(np.array(class_colors(dataset))[called].reshape(CELLS, CELLS), x, y)
    series += _dots(dataset, dataset.prepared[pair].iloc[shown].to_numpy(), dataset.y[shown])
    across, down = (Axis(short(pair[n]), (low[n], high[n])) for n in (0, 1))
    note = (
        "The same model, refitted on these two columns alone, predicts the class of the shading. "
        "Dots are held-out rows."
    )
    return Chart("Decision boundary", across, down, series, note)


def _called(refit: Refit, grid: pd.DataFrame) -> Ints | None:
    pair, dataset = list(grid), refit.dataset
    roles = [role for role in refit.schema.roles if role.name in pair]
    steps = {"numeric": refit.recipe.steps.get("numeric", [])}
    recipe = replace(
        refit.recipe, steps=steps, coded=[], sparse=False, rebalance=None, calibration=None
    )
    calls = pipeline_call(recipe, replace(refit.schema, roles=roles, features={}, nested={}))
    model = refit.origin.catalog.registry.build(calls)
    train = refit.sample(refit.train, MOST_TRAINED)
    weights = {} if dataset.weights is None else {"sample_weight": dataset.weights[train]}
    try:
        with family_code():
            model.fit(dataset.prepared[pair].iloc[train], dataset.labels.iloc[train], **weights)
            return refit.schema.target.encode(model.predict(grid))
    except FamilyFault:  # a model whose settings need more than two columns
        return None


def _regions(colors: NDArray[np.str_], x: Floats, y: Floats) -> list[Series]:
    """A box for each run of one colour along a row of the grid."""
    series, step, height = [], x[1] - x[0], y[1] - y[0]
    for color in np.unique(colors):
        changes = np.diff((colors == color).astype(int), prepend=0, append=0)
        (rows, starts), (_, stops) = np.nonzero(changes == 1), np.nonzero(changes == -1)
        middles, widths = (x[starts] + x[stops - 1]) / 2, (stops - starts) * step
        series.append(
            Series("boxes", middles, y[rows], color, width=widths, height=height, opacity=0.16)
        )
    return series
