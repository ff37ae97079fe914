"""The statistics of one stored run, as every way of showing it needs them."""

import pandas as pd

from harness.config.options import DEFAULT_MARGIN
from harness.stats import ties
from harness.store.stored import StoredRun


def comparisons(run: StoredRun, margin: float = DEFAULT_MARGIN) -> pd.DataFrame:
    if not (run.table["status"] == "ok").any():
        return pd.DataFrame({"family": pd.Series(dtype="str")}).reindex(columns=ties.COLUMNS)
    return ties.against_leader(run.table, run.folds, run.metadata["test_share"], margin)


def verdict(run: StoredRun) -> str:
    return ties.verdict(run.table, comparisons(run))
