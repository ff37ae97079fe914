"""The table of metrics. A new one is a function and a row here, and no other edit."""

import math

from harness.config.options import TaskName
from harness.errors import SettingsError, unknown
from harness.tasks.classification import measures
from harness.tasks.classification.measures import Counts, Probabilities
from harness.tasks.metric import AnyMetric, Metric
from harness.tasks.regression import measures as errors
from harness.tasks.regression.measures import Values

_TABLE: tuple[AnyMetric, ...] = (
    Metric(
        "auc",
        Probabilities,
        measures.auc,
        "the chance that a row of a class is ranked above a row of another",
        reads_order=True,
        is_macro=True,
    ),
    Metric("f1", Counts, measures.f1, "the harmonic mean of precision and recall", is_macro=True),
    Metric("f1_macro", Counts, measures.f1_macro, "each class's F1, averaged over the classes"),
    Metric(
        "average_precision",
        Probabilities,
        measures.average_precision,
        "precision, averaged over every level of recall",
        short_name="avg_prec",
        reads_order=True,
        is_macro=True,
    ),
    Metric("accuracy", Counts, measures.accuracy, "the share of rows labelled rightly"),
    Metric(
        "balanced_accuracy",
        Counts,
        measures.balanced_accuracy,
        "the share of each class labelled rightly, averaged over the classes",
        short_name="bal_acc",
    ),
    Metric(
        "log_loss",
        Probabilities,
        measures.log_loss,
        "the mean negative logarithm of the probability given to the true class",
        is_lower_better=True,
        bounds=(0, math.inf),
    ),
    Metric(
        "mcc",
        Counts,
        measures.mcc,
        "the correlation between predicted and true labels",
        bounds=(-1, 1),
    ),
    Metric(
        "fbeta",
        Counts,
        measures.fbeta,
        "the harmonic mean of precision and recall, with recall weighted by beta",
        options=("beta",),
        is_macro=True,
    ),
    Metric(
        "cost",
        Counts,
        measures.cost,
        "the mean cost of a row's mistakes",
        is_lower_better=True,
        bounds=(0, math.inf),
        options=("cost_fp", "cost_fn"),
        is_binary=True,
    ),
    Metric(
        "precision",
        Counts,
        measures.precision,
        "the share of the rows called positive that are so",
        needs_recall=True,
    ),
    Metric(
        "recall",
        Counts,
        measures.recall,
        "the share of the positive rows that are called so",
        is_objective=False,
    ),
    Metric(
        "specificity",
        Counts,
        measures.specificity,
        "the share of the negative rows that are called so",
        needs_recall=True,
    ),
    Metric(
        "brier",
        Probabilities,
        measures.brier,
        "the mean squared error of the probabilities",
        is_lower_better=True,
        bounds=(0, math.inf),
    ),
    Metric(
        "rmse",
        Values,
        errors.rmse,
        "the root of the mean squared error, in the target's units",
        is_lower_better=True,
        bounds=(0, math.inf),
        has_units=True,
    ),
    Metric(
        "mae",
        Values,
        errors.mae,
        "the mean absolute error, in the target's units",
        is_lower_better=True,
        bounds=(0, math.inf),
        has_units=True,
    ),
    Metric(
        "r2",
        Values,
        errors.r2,
        "the share of the target's variance that the model explains",
        bounds=(-math.inf, 1),
    ),
)
METRICS = {metric.name: metric for metric in _TABLE}
OBJECTIVES = [metric.name for metric in _TABLE if metric.is_objective]
DEFAULTS: dict[TaskName, str] = {"classification": "auc", "regression": "rmse"}


def reported(task: TaskName) -> list[str]:
    """Stored for every run of a task, whatever it optimised. Older runs may lack the later ones."""
    return [metric.name for metric in _TABLE if metric.task == task and not metric.options]


def metric_named(name: str) -> AnyMetric:
    """A metric to optimise."""
    if name in METRICS and name not in OBJECTIVES:
        raise SettingsError(
            f"{name} is reported, but not optimised: calling every row positive makes it 1. Use "
            "balanced_accuracy, fbeta with --beta 2, or precision with --min-recall."
        )
    if name not in OBJECTIVES:
        raise SettingsError(unknown("metric", name, OBJECTIVES))
    return METRICS[name]
