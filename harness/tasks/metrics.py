"""The table of metrics. A new one is a function and a row here, and no other edit."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, TypeVar

from harness.base.arrays import Floats
from harness.errors import SettingsError, unknown
from harness.tasks.classification import measures
from harness.tasks.classification.measures import Counts, Probabilities

Given = TypeVar("Given", Counts, Probabilities)


@dataclass(frozen=True)
class Metric(Generic[Given]):
    """`compute` takes an object of the type `needs`, and gives one value for each candidate."""

    name: str
    needs: type[Given]
    compute: Callable[[Given], Floats]
    meaning: str
    _: KW_ONLY
    is_lower_better: bool = False
    bounds: tuple[float, float] = (0, 1)
    options: tuple[str, ...] = ()  # the settings that its value depends on
    short_name: str = ""  # for narrow columns
    is_macro: bool = False  # with more than two classes, a mean over them
    is_binary: bool = False  # defined for two classes only
    needs_recall: bool = False  # best when almost nothing is called positive
    is_objective: bool = True  # a search may optimise it

    @property
    def sign(self) -> int:
        """Times a score, gives a value of which more is better."""
        return -1 if self.is_lower_better else 1


AnyMetric = Metric[Any]

_TABLE: tuple[AnyMetric, ...] = (
    Metric(
        "auc",
        Probabilities,
        measures.auc,
        "the chance that a row of a class is ranked above a row of another",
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
)
METRICS = {metric.name: metric for metric in _TABLE}
OBJECTIVES = [metric.name for metric in _TABLE if metric.is_objective]
# Stored for every run, whatever it optimised. Older runs may lack the later ones.
REPORTED = [metric.name for metric in _TABLE if not metric.options]


def metric_named(name: str) -> AnyMetric:
    """A metric to optimise."""
    if name not in OBJECTIVES:
        raise SettingsError(unknown("metric", name, OBJECTIVES))
    return METRICS[name]
