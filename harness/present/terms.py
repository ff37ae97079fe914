"""What every way of showing a run says of its numbers: their digits, weights and exceptions."""

from harness.stats.digits import Digits
from harness.store.stored import StoredRun
from harness.tasks.metrics import METRICS


def digits_of(run: StoredRun, column: str = "score") -> Digits:
    """For the run's own metric, or for another that its leaderboard has."""
    return Digits.of(run.table[column], METRICS.get(column, run.metric).has_units)


def margin_in_units(run: StoredRun, margin: float) -> float:
    if not (run.metric.has_units and run.ranked):
        return margin
    return margin * (abs(float(run.row()["score"])) or 1)


def margin_words(run: StoredRun, margin: float) -> str:
    return f"{100 * margin:g}% of the leader's score" if run.metric.has_units else f"{margin:g}"


def notes_on_ranking(run: StoredRun) -> list[str]:
    return list(run.metadata.get("notes_on_ranking", []))


def notes_on_data(run: StoredRun) -> list[str]:
    return [note for note in run.metadata["notes"] if note not in notes_on_ranking(run)]


def ranked_by(run: StoredRun) -> str:
    return "the hold-out split" if run.settings.split_column else "nested validation"
