"""The statistics of one stored run, as every way of showing it needs them."""

from functools import lru_cache

import pandas as pd

from harness.config.options import DEFAULT_MARGIN
from harness.present import advice, terms
from harness.present.luck import fold_luck, is_bootstrapped, keeps_rows_together
from harness.stats import best
from harness.stats.inflation import UNINFORMED
from harness.store.stored import StoredRun


def comparisons(run: StoredRun, margin: float = DEFAULT_MARGIN) -> pd.DataFrame:
    return _comparisons(run, margin).copy()


@lru_cache(maxsize=4)
def _comparisons(run: StoredRun, margin: float) -> pd.DataFrame:
    scored = run.table.loc[run.table["status"] == "ok", ["family", "score"]]
    if scored.empty:
        return scored.reindex(columns=best.COLUMNS)
    found = best.against_leader(fold_luck(run), run.ranked, run.metric, margin)
    return scored.merge(found.drop(columns="score"), on="family")


def full_table(run: StoredRun, margin: float = DEFAULT_MARGIN) -> pd.DataFrame:
    """The stored table with its comparisons."""
    compared = comparisons(run, margin).drop(columns="score")
    rows = run.table.drop(columns="resampled").merge(compared, on="family", how="left")
    return rows.assign(tied=rows["tied"].eq(True))


def verdict(run: StoredRun, margin: float = DEFAULT_MARGIN) -> str:
    """What to use, which others may be as good, and whether one is faster, in a few sentences."""
    return advice.sentences(
        full_table(run, margin), terms.margin_in_units(run, margin), terms.digits_of(run)
    )


def methods_sentence(run: StoredRun) -> str:
    """How this run's intervals and marks were made, for a paper."""
    if not run.ranked:
        return "No family has a score, so none were compared."
    sentences = [_errors_sentence(run), "Intervals are 95% intervals of Wilson's form."]
    if len(run.ranked) > 1:
        sentences.append(
            "Families that may be the best were selected by one-sided paired comparisons with "
            "those that scored higher, at a joint level of 5% for each family (max-t; after Gupta "
            "1965 and Hsu 1984)."
        )
    return " ".join(sentences)


def _errors_sentence(run: StoredRun) -> str:
    leader = best.estimates_of(fold_luck(run), run.ranked, run.metric)[run.ranked[0]]
    has_blocks, has_folds = pd.notna(leader.within), pd.notna(leader.between)
    if not (has_blocks or has_folds):
        return "The scored rows form one unit, so no variance could be estimated."
    source, factor = "the scores of the folds", f"{UNINFORMED:g}"
    if has_blocks:
        how = "a paired bootstrap" if is_bootstrapped(run) else "a paired block jackknife"
        source = f"{how} of the held-out predictions{_blocks(run)}"
        factor = f"{leader.inflation.of_rows:g}"
    if has_blocks and has_folds:
        factor += ", or by more where the folds varied more than their rows explain"
    sentence = (
        f"Variances come from {source}; to allow for the variance of training they were "
        f"multiplied by {factor}."
    )
    if run.settings.repeats > 1:
        sentence += " Repeats were not counted as further evidence."
    return sentence


def _blocks(run: StoredRun) -> str:
    if run.settings.group:
        return f", keeping each {run.settings.group!r} together"
    if run.settings.time or run.is_in_stretches:
        return ", in stretches of consecutive rows"
    return ", keeping related rows together" if keeps_rows_together(run) else ""
