"""Which families can be told from the leader, on the folds that they share."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from harness.config.options import DEFAULT_MARGIN
from harness.tasks.metrics import METRICS

ALPHA = 0.05
COLUMNS = [
    *("family", "score", "score_low", "score_high", "difference", "difference_low"),
    *("difference_high", "p_value", "p_better", "p_equivalent", "p_worse", "tied"),
]


def corrected_se(scores: Any, test_share: float) -> Any:
    """Nadeau and Bengio's standard error, which allows for folds sharing training rows."""
    return np.std(scores, axis=-1, ddof=1) * np.sqrt(1 / np.shape(scores)[-1] + test_share)


def holm(p_values: Any) -> Any:
    """Holm's adjustment for making all of these comparisons."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)]


def _share_below(bound: Any, mean: Any, se: Any, freedom: int) -> Any:
    with np.errstate(divide="ignore", invalid="ignore"):  # identical scores have no spread
        return stdtr(freedom, np.nan_to_num((bound - mean) / se))


def against_leader(
    table: pd.DataFrame, folds: pd.DataFrame, test_share: float, margin: float = DEFAULT_MARGIN
) -> pd.DataFrame:
    """Each scored row's interval, and its paired comparison with the first-ranked family.

    `difference` is positive where the row is better. One hold-out split has no spread over folds,
    so there the stored bootstrap scores stand in.
    """
    rows = table[table["status"] == "ok"].set_index("family")
    sign = METRICS[table["metric"].iloc[0]].sign
    if rows["resampled"].notna().any():
        samples = np.array(rows["resampled"].tolist())
        pair_se = (samples - samples[:, None]).std(axis=-1, ddof=1)
    else:
        by_fold = folds.pivot(index="family", columns=["repeat", "fold"], values="score")
        samples = by_fold.loc[rows.index].to_numpy()
        pair_se = corrected_se(samples - samples[:, None], test_share)
    freedom, scores = samples.shape[1] - 1, rows["score"].to_numpy()
    difference, reach = sign * (scores - scores[0]), stdtrit(freedom, 1 - ALPHA / 2)
    pair_p = 2 * _share_below(0, np.abs(scores - scores[:, None]), pair_se, freedom)
    is_ranked = rows["rank"].notna().to_numpy()
    pairs = np.triu_indices(is_ranked.sum(), 1)  # all of them, since any family might have led
    pair_p[pairs] = holm(pair_p[pairs])
    se, p_value = pair_se[0], pair_p[0]
    worse, not_better = (_share_below(b, difference, se, freedom) for b in (-margin, margin))
    return pd.DataFrame(
        {
            "family": rows.index,
            "score": scores,
            "score_low": scores - reach * rows["score_se"].to_numpy(),
            "score_high": scores + reach * rows["score_se"].to_numpy(),
            "difference": difference,
            "difference_low": difference - reach * se,
            "difference_high": difference + reach * se,
            "p_value": p_value,
            "p_better": 1 - not_better,
            "p_equivalent": not_better - worse,
            "p_worse": worse,
            "tied": is_ranked & (p_value > ALPHA),
        }
    )


def verdict(table: pd.DataFrame, comparisons: pd.DataFrame) -> str:
    """One plain sentence on what to use."""
    rows = table.merge(comparisons[["family", "tied", "difference", "p_value"]], on="family")
    ranked, baseline = rows[rows["rank"].notna()], rows[rows["family"] == "baseline"]
    if ranked.empty:
        return "No family has a score."
    leader, tied = ranked["family"].iloc[0], ranked[ranked["tied"]]
    is_doubtful = baseline["p_value"] > ALPHA
    if (is_doubtful | (baseline["difference"] >= 0)).any():
        return f"{leader} leads, but is not shown to beat the baseline, which ignores the features."
    if len(ranked) == 1:
        return f"{leader} is the only family with a score, and it beats the baseline."
    if len(tied) == 1:
        return f"{leader} leads, and is shown to be better than every other family."
    cheapest = tied.loc[(tied["fit_seconds"] + tied["predict_seconds"]).idxmin()]
    others = tied["family"].iloc[1] if len(tied) == 2 else f"{len(tied) - 1} other families"
    behind = f", {-cheapest['difference']:.3f} behind" if cheapest["family"] != leader else ""
    return (
        f"{leader} leads, but is not shown to differ from {others}; "
        f"the cheapest of them all is {cheapest['family']}{behind}."
    )
