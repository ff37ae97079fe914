"""Rough sweeps that a faster library makes, where it grows all but the same model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils import check_array, get_tags

from harness.sweeps.boosting import lightgbm_rounds
from harness.sweeps.data import ROUNDS, Answers, Grid, Honours, SweepData, SweepFunction

EXACT_SPLIT_BINS = 63  # in place of the classic estimator's every cut


@dataclass(frozen=True)
class StandIn:
    """A sweep that only comes close to the model's own answers, and the library that it fits."""

    library: str
    sweep: SweepFunction


@Honours(
    (
        *("sklearn.GradientBoostingClassifier", "sklearn.GradientBoostingRegressor"),
        *("sklearn.HistGradientBoostingClassifier", "sklearn.HistGradientBoostingRegressor"),
    ),
    swept=tuple(ROUNDS),
    free=(
        *("l2_regularization", "learning_rate", "max_bins", "max_depth", "max_features"),
        *("max_leaf_nodes", "min_samples_leaf", "random_state", "subsample"),
    ),
    only={"early_stopping": (False,)},
)
def boosting_by_lightgbm(model: BaseEstimator, grid: Grid, data: SweepData) -> Answers:
    """The rounds of scikit-learn's boosters, which spend most of a small fit in Python."""
    import lightgbm

    # What the model itself would refuse must not win a search.
    check_array(
        data.X, ensure_all_finite="allow-nan" if get_tags(model).input_tags.allow_nan else True
    )
    params = model.get_params()
    (name,) = ROUNDS.intersection(params)
    kind = lightgbm.LGBMClassifier if data.classes else lightgbm.LGBMRegressor
    rounds = [{"n_estimators": (params | setting)[name]} for setting in grid]
    return lightgbm_rounds(kind(**_in_lightgbms_terms(params, data)), rounds, data)


def _in_lightgbms_terms(params: Mapping[str, Any], data: SweepData) -> dict[str, Any]:
    # With many classes LightGBM shortens its steps, as only the classic estimator does too.
    is_unshortened = data.classes > 2 and "max_bins" in params
    longer = data.classes / (data.classes - 1) if is_unshortened else 1
    return {
        "learning_rate": params["learning_rate"] * longer,
        "reg_lambda": params.get("l2_regularization", 0) * longer,
        "num_leaves": params["max_leaf_nodes"] or min(2 ** (params["max_depth"] or 12), 4096),
        "max_depth": params["max_depth"] or -1,
        "min_child_samples": params["min_samples_leaf"],
        "colsample_bynode": _share(params["max_features"], data.X.shape[1]),
        "subsample": params.get("subsample", 1),
        "subsample_freq": 1,
        "max_bin": params.get("max_bins", EXACT_SPLIT_BINS),
        "min_data_in_bin": 1,
        "random_state": params["random_state"],
        "force_col_wise": True,
        "deterministic": True,
        "n_jobs": 1,
        "verbosity": -1,
    }


def _share(max_features: str | float | None, features: int) -> float:
    if isinstance(max_features, float):
        return max_features
    counts = {None: features, "sqrt": features**0.5, "log2": features.bit_length() - 1}
    count = max_features if isinstance(max_features, int) else counts[max_features]
    return min(max(int(count), 1) / features, 1.0)
