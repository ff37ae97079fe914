"""Scores for subgroups of the rows, from the stored predictions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints
from harness.errors import RunError, unknown
from harness.portable.columns import parse_dates
from harness.present.luck import known_units
from harness.stats.estimates import Estimate
from harness.stats.inflation import Inflation
from harness.stats.jackknife import Jackknife, has_meaning
from harness.store.scored import ScoredFold, scored_folds
from harness.store.stored import StoredRun
from harness.tasks.truth import Truth

MOST_LEVELS = 30
MOST_NUMBERS = 10  # a column of more different numbers or dates is cut into quarters
TIE_DIGITS = 12  # so that equal places in two folds stay equal
MISSING, OTHERS = "(missing)", "(others)"
COLUMNS = ["family", "subgroup", "rows", "score", "score_low", "score_high"]


def by_subgroup(run: StoredRun, column: str, family: str | None = None) -> pd.DataFrame:
    """A row for each subgroup and family. The score is null where the metric has no meaning."""
    run.row(family)  # refuses a family, or a run, without a result
    families = [family] if family else list(run.table["family"][run.table["status"] == "ok"])
    folds = scored_folds(run, with_columns=True)
    scored = np.unique(np.concatenate([fold.rows for fold in folds]))
    levels = _levels(_column(run, column).loc[scored])
    repeats = [
        _Pooled(run, [fold for fold in folds if fold.repeat == repeat], families)
        for repeat in sorted({fold.repeat for fold in folds})
    ]
    records = []
    for level, own in levels.groupby(levels, observed=True):
        scores = pd.DataFrame(record for each in repeats for record in each.scores(own.index))
        share = len(own) / run.metadata["rows"]
        records += [(n, level, len(own), *_cells(run, scores, n, share)) for n in families]
    return pd.DataFrame(records, columns=COLUMNS)


def _cells(run: StoredRun, scores: pd.DataFrame, family: str, share: float) -> tuple[float, ...]:
    if scores.empty:
        return np.nan, np.nan, np.nan
    estimate = Estimate.of(scores[scores["family"] == family])
    estimate = replace(estimate, inflation=Inflation.of_part(share))
    low, high = estimate.interval_of_few(run.metric.bounds)
    # Neither a few rows that all got the same prediction nor a lone positive shows any spread.
    if low == high or scores["hangs_on_one_block"].any():
        low, high = run.metric.bounds
    return estimate.mean, low, high


def _column(run: StoredRun, column: str) -> pd.Series:
    """Its cells, with numbers and dates read as the run read them."""
    dataset = run.origin.dataset
    if column not in dataset.table:
        message = unknown("column", column, dataset.table.columns)
        if not run.metadata["source"]:
            message += " A run of a data frame keeps only the columns that it used: give the data."
        raise RunError(message)
    if column == dataset.schema.target.column:
        return dataset.labels
    if column in dataset.schema.names("numeric") and column in dataset.prepared:
        return dataset.prepared[column].set_axis(dataset.table.index)
    for role in dataset.schema.roles:
        if (role.name, role.kind) == (column, "date"):
            return parse_dates(dataset.table[column], role.spelling)
    return dataset.table[column]


def _levels(cells: pd.Series) -> pd.Series:
    """Each row's subgroup, as ordered categories of text."""
    is_ordered = cells.dtype.kind in "iufM"
    if is_ordered and cells.nunique() > MOST_NUMBERS:
        texts = _quarters(cells)
    else:
        texts = cells.astype(object).map(_written, na_action="ignore")
    values = cells if is_ordered else pd.to_numeric(texts, errors="coerce")
    order = pd.DataFrame({"value": values, "text": texts}).sort_values(["value", "text"])["text"]
    common = texts.value_counts().index[:MOST_LEVELS]
    texts = texts.where(texts.isin(common) | texts.isna(), OTHERS).astype(object).fillna(MISSING)
    return texts.astype(
        pd.CategoricalDtype(list(dict.fromkeys([*order.dropna().unique(), OTHERS, MISSING])))
    )


def _quarters(cells: pd.Series) -> pd.Series:
    """Named by their ends. Equal values stay together, so there may be fewer than four."""
    quarters = np.floor(4 * (cells.rank() - 0.5) / cells.count())
    ends = cells.groupby(quarters).agg(["min", "max"]).map(_written)
    names = ends["min"].where(ends["min"] == ends["max"], ends["min"] + " to " + ends["max"])
    return quarters.map(names)


def _written(cell: object) -> str:
    if isinstance(cell, pd.Timestamp):
        return f"{cell:%Y-%m-%d %H:%M:%S}".removesuffix(":00").removesuffix(" 00:00")
    if isinstance(cell, float):
        return f"{cell:.15g}" if cell.is_integer() else f"{cell:.7g}"
    return str(cell)


class _Pooled:
    """One repeat's folds as one set of predictions, since a subgroup's share of a fold is small."""

    def __init__(self, run: StoredRun, folds: list[ScoredFold], families: Sequence[str]) -> None:
        self.objective, self.repeat = run.objective, folds[0].repeat
        self.is_timed = run.settings.time is not None
        self.is_in_stretches = run.is_in_stretches
        self.rows = np.concatenate([fold.rows for fold in folds])
        self.truth = Truth.joined([fold.truth for fold in folds])
        self.units = np.concatenate([_units(run, fold) for fold in folds])
        self.outputs = {
            family: np.concatenate([self._decided(fold, family) for fold in folds])
            for family in families
        }

    def _decided(self, fold: ScoredFold, family: str) -> Floats:
        """Each fold has its own threshold, so for a metric of labels its decisions stand in."""
        if self.objective.metric.reads_order:
            return _as_quantiles(fold.outputs[family], fold.truth, self.truth)
        return self.objective.decided(fold.outputs[family], fold.thresholds[family])

    def scores(self, rows: pd.Index) -> list[dict[str, object]]:
        within = np.isin(self.rows, rows)
        truth = self.truth[within]
        if not has_meaning(self.objective, truth, self.truth):
            return []
        times = self.rows[within] if self.is_timed else None
        jackknife = Jackknife(
            self.objective, truth, 1, self.units[within], times, are_stretches=self.is_in_stretches
        )
        return [
            {
                "family": family,
                "repeat": self.repeat,
                "score": float(self.objective.score(truth, outputs[within])),
                "hangs_on_one_block": jackknife.hangs_on_one_block,
                **jackknife.luck(outputs[within], None),
            }
            for family, outputs in self.outputs.items()
        ]


def _as_quantiles(proba: Floats, fold: Truth, whole: Truth) -> Floats:
    """Each probability's place within its fold, were the fold's mix of classes the table's.

    Each fold has its own model, and pooling their different scales would blur the order of all.
    """
    own, wanted = (np.bincount(truth.y, truth.weights) for truth in (fold, whole))
    weights = (wanted[: own.size] / np.where(own > 0, own, 1))[fold.y]
    if fold.weights is not None:
        weights = weights * fold.weights
    places = []
    for column in proba.T:
        _, ranks = np.unique(column, return_inverse=True)
        masses = np.bincount(ranks, weights)
        places.append(((masses.cumsum() - masses / 2) / masses.sum())[ranks])
    return np.column_stack(places).round(TIE_DIGITS)


def _units(run: StoredRun, fold: ScoredFold) -> Ints:
    """Numbers that related rows share, and that no row of another fold has."""
    units = known_units(run, fold)
    if units is None:
        return fold.rows
    return np.asarray(pd.Series(fold.rows).groupby(units).transform("first"))
