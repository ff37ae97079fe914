"""Several stored runs, side by side."""

from collections.abc import Sequence

import pandas as pd

from harness.config.options import REFERENCE_ROWS
from harness.errors import RunError, quoted
from harness.stats.across import Ranking
from harness.store.stored import StoredRun


def rank_runs(runs: Sequence[StoredRun]) -> Ranking:
    """Rank the families that all of the runs have, by one run a dataset."""
    if len(runs) < 2:
        raise RunError("Give at least two runs. For one dataset, use `harness show --details`.")
    if len(metrics := {_metric_of(run) for run in runs}) > 1:
        raise RunError(f"These runs optimised different metrics: {quoted(sorted(metrics))}.")
    for identities in ([b.name for b in runs], [b.metadata["data_hash"] for b in runs]):
        if twice := {
            b.name for b, i in zip(runs, identities, strict=True) if identities.count(i) > 1
        }:
            raise RunError(f"{quoted(sorted(twice))}: the same dataset would count twice.")
    columns = {
        run.name: run.table.set_index("family")["score"].drop(list(REFERENCE_ROWS), errors="ignore")
        for run in runs
    }
    scores = pd.concat(columns, axis=1, join="inner")
    if len(scores) < 2 or scores.isna().all(axis=None):
        raise RunError("These runs have fewer than two families in common.")
    everywhere = {family for column in columns.values() for family in column.index}
    return Ranking(runs[0].metric, scores, sorted(everywhere - set(scores.index)))


def _metric_of(run: StoredRun) -> str:
    options = (f"{name}={getattr(run.settings, name):g}" for name in run.metric.options)
    return " ".join([run.metric.name, *options])
