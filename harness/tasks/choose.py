"""Which task a target poses, and that task's `Target` and `Objective`."""

from dataclasses import replace
from typing import Any

import pandas as pd

from harness.config import limits
from harness.config.options import Settings, TaskName
from harness.errors import DataError, SettingsError
from harness.portable.cells import fits_number, present
from harness.tasks.classification.labels import FEWEST_TO_BE_SPARSE, respelled, settle_classes
from harness.tasks.classification.objective import ClassObjective
from harness.tasks.classification.target import Classes
from harness.tasks.column import TargetColumn, require_weights
from harness.tasks.metric import AnyMetric
from harness.tasks.metrics import DEFAULTS, METRICS, metric_named
from harness.tasks.objective import Objective
from harness.tasks.regression.objective import QuantityObjective
from harness.tasks.regression.target import Quantity, settle_quantity
from harness.tasks.target import Target, Weight

MOST_NUMBERED_CLASSES = 20
ROWS_A_CLASS = 5  # on average, or numbers that are this many are not classes
MOSTLY_NUMBERS = 0.9
SAMPLE = 2000
WITH_A_UNIT = r"-?[\d.,]+ ?[^\W\d]{1,8}"


def settle_target(column: TargetColumn, settings: Settings, notes: list[str]) -> Target:
    task = settings.task or _task_of_metric(settings) or _task_of_cells(column)
    settle = settle_quantity if task == "regression" else settle_classes
    target: Target = settle(column, settings, notes)
    if settings.task is None and _may_be_counts(target, column):
        notes.append(
            f"The target's {target.width} numbers are taken for classes. If they are counts or "
            "ratings, give --task regression."
        )
    if blank := len(column.cells) - len(labels := target.read(column.cells)):
        notes.append(f"Left out {_rows(blank)} with a blank label.")
    if column.weights is None or (weight := column.weight()) is None:
        return target
    weights = column.weights.loc[labels.index].to_frame()
    require_weights(weight, weights)
    is_counted = weight.of(weights) > 0
    if not is_counted.all():  # a class may have only such rows
        target = settle(replace(column, cells=column.cells[labels.index[is_counted]]), settings, [])
        notes.append(f"Left out {_rows(int((~is_counted).sum()))} with a weight of 0.")
    return replace(target, weight=weight)


def _may_be_counts(target: Target, column: TargetColumn) -> bool:
    """Numbered classes seldom have fractions, or are both many and so uneven."""
    if not isinstance(target, Classes) or target.width <= 2:
        return False
    if target.kind != "int":
        return bool(column.counts.index.str.fullmatch(r"-?\d+([.,]\d+)?").all())
    return target.width > 4 and bool(column.counts.min() < column.counts.max() / 10)


def target_of_other(target: Target, column: TargetColumn) -> Target:
    """The target as other data spells it."""
    if isinstance(target, Classes):
        target = respelled(target, column)
    else:
        target = settle_quantity(column, Settings(), [])
    if column.weights is None or (weight := column.weight()) is None:
        return target
    require_weights(weight, column.weights.loc[target.read(column.cells).index].to_frame())
    return replace(target, weight=weight)


def _rows(count: int) -> str:
    return f"{count:,} {'row' if count == 1 else 'rows'}"


def _task_of_metric(settings: Settings) -> TaskName | None:
    """A metric of quantities settles it. One of classes may have been given by habit."""
    metric = METRICS.get(settings.metric or "")
    return "regression" if metric and metric.task == "regression" else None


def _task_of_cells(column: TargetColumn) -> TaskName:
    cells = column.cells
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return "classification"
    if pd.api.types.is_float_dtype(cells) and cells.head(SAMPLE).nunique() > SAMPLE / 2:
        return "regression"
    counts = column.counts[present(column.counts.index.to_series())]
    texts = counts.index.to_series().head(SAMPLE)
    numbers = (fits_number(texts, ".") | fits_number(texts, ",")).mean()
    is_sparse = len(counts) > FEWEST_TO_BE_SPARSE and counts.median() < 2
    has_units = cells.dtype.kind == "m" or texts.str.fullmatch(WITH_A_UNIT).mean() >= MOSTLY_NUMBERS
    if is_sparse and has_units:
        return "regression"  # which says what to do about them
    if not numbers >= MOSTLY_NUMBERS or (len(counts) <= MOST_NUMBERED_CLASSES and not is_sparse):
        return "classification"
    are_too_many = len(counts) > limits.LIMITS["classes"] or counts.mean() < ROWS_A_CLASS
    if is_sparse or are_too_many or texts.str.contains("[.,]").any():
        return "regression"
    raise DataError(
        f"Is the target {column.name!r} a quantity, or numbered classes? It has {len(counts):,} "
        f"values in {counts.sum():,} rows. Give --task regression or --task classification."
    )


def stored_target(stored: dict[str, Any]) -> Target:
    fields = stored | {"weight": Weight(**stored["weight"])} if stored.get("weight") else stored
    return Quantity(**fields) if stored.get("task") == "regression" else Classes(**fields)


def objective_for(settings: Settings, target: Target, own: AnyMetric | None = None) -> Objective:
    """`own` is a metric that the user brought."""
    metric = own or metric_named(settings.metric or DEFAULTS[target.task])
    if metric.task != target.task:
        raise SettingsError(
            f"{metric.name} is a metric for {metric.task}, but {target.column!r} is a target for "
            f"{target.task}. Choose another metric, or give --task {metric.task}."
        )
    if isinstance(target, Classes):
        return ClassObjective.of(settings, target, metric)
    assert isinstance(target, Quantity)
    return QuantityObjective.of(settings, target, metric)
