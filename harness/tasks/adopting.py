"""Find out what a user's metric needs, by trying it, and describe it for a stored run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from harness.base.arrays import Floats
from harness.base.blame import FamilyFault
from harness.config.options import TaskName
from harness.errors import SettingsError
from harness.tasks import own
from harness.tasks.classification.measures import Counts, Decisions, Probabilities, Stakes
from harness.tasks.classification.target import Classes
from harness.tasks.metric import AnyMetric, Metric
from harness.tasks.metrics import METRICS
from harness.tasks.regression.measures import Values
from harness.tasks.target import Target
from harness.tasks.truth import Truth

TRIAL_ROWS = 300
TRIALS = 3
# Only these can be twins of ours. Others, such as explained variance, agree on most data alone.
KIN = (
    *("roc_auc_score", "average_precision_score", "log_loss", "brier_score_loss", "f1_score"),
    *("accuracy_score", "balanced_accuracy_score", "matthews_corrcoef", "precision_score"),
    *("root_mean_squared_error", "mean_absolute_error", "r2_score"),
)
PLAIN_KEYWORDS = {"average", "multi_class", "pos_label"}


@dataclass(frozen=True)
class Adopted:
    """A user's metric as plain data. One that is `like` a metric of ours needs no code."""

    name: str
    meaning: str
    needs: own.Need
    code: str
    is_lower_better: bool = False
    columns: Sequence[str] = ()
    bounds: Sequence[float | None] = (None, None)
    reads_only_labels: bool = False
    like: str | None = None

    def metric(self, source: own.Source) -> AnyMetric:
        if self.like:
            return _renamed(METRICS[self.like], self.name)
        low, high = self.bounds
        return Metric(
            self.name,
            own.NEEDS[self.needs],
            own.Judge(source, self.reads_only_labels),
            self.meaning,
            is_lower_better=self.is_lower_better,
            bounds=(-np.inf if low is None else low, np.inf if high is None else high),
            has_units=True,
            columns=tuple(self.columns),
            code=self.code,
        )


@dataclass(frozen=True)
class _Negated:
    metric: AnyMetric

    def __call__(self, given: Any) -> Floats:
        return -self.metric.compute(given)


def _renamed(metric: AnyMetric, name: str) -> AnyMetric:
    """A scorer is always the higher the better."""
    if not metric.is_lower_better:
        return replace(metric, name=name, short_name="", code=metric.name)
    return replace(
        metric,
        name=name,
        compute=_Negated(metric),
        meaning=f"minus {metric.meaning}",
        is_lower_better=False,
        bounds=(-metric.bounds[1], -metric.bounds[0]),
        code=metric.name,
    )


def _function_of(given: Any) -> Any:
    return given.function if isinstance(given, own.Metric) else getattr(given, "_score_func", given)


def name_of(given: Any) -> str:
    name = getattr(_function_of(given), "__name__", "").strip("<>").removesuffix("_score")
    name = "score" if name in ("", "lambda") else name
    return f"neg_{name}" if getattr(given, "_sign", 1) < 0 else name


def task_implied_by(given: Any) -> TaskName | None:
    is_ours = isinstance(given, own.Metric) and given.needs == "values"
    home = getattr(_function_of(given), "__module__", "")
    return "regression" if is_ours or home == "sklearn.metrics._regression" else None


def columns_read_by(given: Any, features: Sequence[str]) -> list[str]:
    """A scorer that is a plain function may look at any of the features."""
    if isinstance(given, own.Metric):
        return list(given.columns)
    return [] if hasattr(given, "_score_func") else list(features)


def names_classes(given: Any) -> bool:
    """Whether a scorer was made for particular labels."""
    keywords = getattr(given, "_kwargs", {})
    return keywords.get("labels") is not None or keywords.get("pos_label") not in (None, 0, 1)


def adopt(given: Any, name: str, code: str, target: Target, truth: Truth) -> Adopted:
    """`truth` has the columns that it reads. Only what the metric is, not its value, is learned."""
    own.require_scorer(given)
    trials = _trials(target, truth)
    answers = [own.answers_in(each)[0] for each in trials]
    try:
        values = [own.judged(given, a, t.truth) for a, t in zip(answers, trials, strict=True)]
    except FamilyFault as fault:
        weighted = " Under --weight it must take `sample_weight`." * (truth.weights is not None)
        raise SettingsError(
            f"The metric {name} fails on this data: {fault.reason}.{weighted}"
        ) from fault
    if not np.isfinite(values).any():
        raise SettingsError(f"The metric {name} gives {values[0]} on this data, not a number.")
    asked = set().union(*(each.asked for each in answers))
    needs = _needs(given, asked, target)
    columns = [] if truth.columns is None else list(truth.columns)
    words = (_function_of(given).__doc__ or "").strip().partition("\n")[0].rstrip(".")
    meaning = words[:1].lower() + words[1:] or "a metric of your own"
    adopted = Adopted(name, meaning, needs, code, columns=columns)
    if needs == "labels" and not columns and truth.weights is None:
        adopted = replace(adopted, reads_only_labels="predict_proba" not in asked)
    if isinstance(given, own.Metric):
        bounds = [None if np.isinf(each) else each for each in given.bounds]
        return replace(adopted, is_lower_better=given.lower_is_better, bounds=bounds)
    is_library = getattr(_function_of(given), "__module__", "").startswith("sklearn.")
    if getattr(given, "_sign", 1) < 0:
        bounds = [None, 0 if is_library else None]  # every loss of scikit-learn's is positive
        adopted = replace(adopted, meaning=f"minus the {meaning}", bounds=bounds)
    is_plain = set(getattr(given, "_kwargs", ())) <= PLAIN_KEYWORDS
    is_kin = is_library and is_plain and _function_of(given).__name__ in KIN
    return replace(adopted, like=_twin(trials, values) if is_kin else None)


def _needs(given: Any, asked: set[str], target: Target) -> own.Need:
    if isinstance(given, own.Metric):
        return given.needs
    if not isinstance(target, Classes):
        return "values"
    return "labels" if "predict" in asked else "probabilities"


def _trials(target: Target, truth: Truth) -> list[Decisions | Values]:
    """Made-up predictions for some rows of every stratum."""
    random, strata = np.random.default_rng(0), target.strata(truth.y)
    some = random.permutation(len(truth))[:TRIAL_ROWS]
    truth = truth[np.union1d(some, np.unique(strata, return_index=True)[1])]
    found: list[Decisions | Values] = []
    for _ in range(TRIALS):
        if not isinstance(target, Classes):
            # With the mean among them, none is at an end of the range, such as a count of zero.
            mixed = (truth.y + random.permutation(truth.y) + truth.y.mean()) / 3
            found.append(Values(truth, mixed))
            continue
        odds = np.exp(
            target.ideal_outputs(truth.y) + random.normal(size=(len(truth), target.width))
        )
        proba = odds / odds.sum(axis=1, keepdims=True)
        found.append(Decisions.of(truth, proba, None, target, Stakes()))
    return found


def _twin(trials: list[Decisions | Values], values: list[float]) -> str | None:
    """The metric of ours that gave the same values, and is far faster."""

    def value_of(metric: AnyMetric, given: Decisions | Values) -> float:
        if isinstance(given, Values):
            return metric.sign * float(metric.compute(given))
        kind = Counts if metric.needs is Counts else Probabilities
        ours = kind.of(given.truth, given.proba, None, given.target, Stakes())
        return metric.sign * float(metric.compute(ours))

    for metric in METRICS.values():
        if metric.task == trials[0].task and not metric.options:
            found = [value_of(metric, each) for each in trials]
            if np.allclose(found, values, rtol=1e-9, atol=0):
                return metric.name
    return None
