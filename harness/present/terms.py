"""What every way of showing a run says of its numbers: their digits, weights and exceptions."""

import re

from harness.stats.digits import Digits
from harness.store.stored import StoredRun
from harness.tasks.metric import AnyMetric
from harness.tasks.metrics import METRICS

# A run has these facts in its notes alone.
ON_RANKING = re.compile(
    r" cannot take weights: |: scored on its own predict| gets a constant for the identifier "
    r"| of the test rows are copies |^The test set has "
)


def digits_of(run: StoredRun, column: str = "score") -> Digits:
    """For the run's own metric, or for another that its leaderboard has."""
    return Digits.of(run.table[column], METRICS.get(column, run.metric).has_units)


def margin_in_units(run: StoredRun, margin: float) -> float:
    if not (run.metric.has_units and run.ranked):
        return margin
    return margin * (abs(float(run.row()["score"])) or 1)


def margin_words(run: StoredRun, margin: float) -> str:
    return f"{100 * margin:g}% of the leader's score" if run.metric.has_units else f"{margin:g}"


def splitting_words(splitting: str, metric: AnyMetric) -> str:
    """A quantity has no classes to stratify by; its folds each get a share of every band."""
    if metric.task == "classification":
        return splitting
    return splitting.replace("stratified folds", "folds balanced on the target")


def splitting_of(run: StoredRun) -> str:
    return splitting_words(run.splitting, run.metric)


def notes_on_ranking(run: StoredRun) -> list[str]:
    return [note for note in run.metadata["notes"] if ON_RANKING.search(note)]


def notes_on_data(run: StoredRun) -> list[str]:
    return [note for note in run.metadata["notes"] if not ON_RANKING.search(note)]


def ranked_by(run: StoredRun) -> str:
    return "the hold-out split" if run.settings.split_column else "nested validation"
