"""Every number of rounds from one boosting run, on features that are binned once."""

from importlib import import_module
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator
from sklearn.utils.class_weight import compute_sample_weight

from harness.base.arrays import Floats
from harness.sweeps.data import Answers, Grid, Honours, SweepData, refit

# These decide how LightGBM bins its features.
BINNING = ("max_bin", "min_data_in_bin", "subsample_for_bin", "random_state", "verbosity", "n_jobs")
DEFAULT_ROUNDS = 100
SKLEARN_ONLY = ("n_estimators", "importance_type", "class_weight", "objective")
# Unless they are set, CatBoost chooses these by the number of rounds.
CHOSEN_BY_ROUNDS = ("learning_rate", "leaf_estimation_iterations", "max_ctr_complexity")


def _probabilities(margins: Floats) -> Floats:
    if margins.ndim == 2:
        return np.asarray(softmax(margins, axis=1))
    return _both_classes(expit(margins))


def _both_classes(proba: Floats) -> Floats:
    return proba if proba.ndim == 2 else np.column_stack([1 - proba, proba])


def _rounds(model: BaseEstimator, grid: Grid, data: SweepData) -> list[int] | None:
    """None unless they rise, or for a data frame, whose categories only the estimator recodes."""
    rounds = [setting.get("n_estimators", model.n_estimators) or DEFAULT_ROUNDS for setting in grid]
    return rounds if rounds == sorted(rounds) and not hasattr(data.X, "iloc") else None


@Honours(
    ("lightgbm.LGBMClassifier", "lightgbm.LGBMRegressor"),
    swept=("n_estimators",),
    free=(
        *BINNING,
        *("class_weight", "colsample_bytree", "deterministic", "extra_trees", "force_col_wise"),
        *("importance_type", "learning_rate", "max_depth", "min_child_samples", "min_child_weight"),
        *("min_split_gain", "num_leaves", "reg_alpha", "reg_lambda", "subsample", "subsample_freq"),
        "colsample_bynode",
    ),
)
def lightgbm_rounds(model: BaseEstimator, grid: Grid, data: SweepData) -> Answers:
    """`n_estimators` for LightGBM."""
    import lightgbm

    if not (wanted := _rounds(model, grid, data)):
        yield from refit(model, grid, data)
        return
    params = {k: v for k, v in model.get_params().items() if k not in SKLEARN_ONLY}
    params |= {"metric": "None", "feature_pre_filter": False}
    params["objective"] = "binary" if data.classes else "regression"
    if data.classes > 2:
        params |= {"objective": "multiclass", "num_class": data.classes}
    binning = {k: v for k, v in params.items() if k in (*BINNING, "feature_pre_filter")}
    weights = data.fit_options.get("sample_weight")
    if model.class_weight is not None:
        by_class = compute_sample_weight(model.class_weight, data.y)
        weights = by_class if weights is None else weights * by_class
    binned = data.memo(
        (binning, repr(model.class_weight)),
        lambda: lightgbm.Dataset(data.X, data.y, weight=weights, params=binning).construct(),
    )
    booster = lightgbm.Booster(params, binned)
    margins: list[Any] = [0.0] * len(data.scored)
    trees = 0
    for before, rounds in pairwise([0, *wanted]):
        for _ in range(before, rounds):
            booster.update()
        if booster.current_iteration() > trees:  # a round that finds no split adds no tree
            margins = [
                margin + booster.predict(X, trees, -1, raw_score=True, num_threads=1)
                for margin, X in zip(margins, data.scored, strict=True)
            ]
            trees = booster.current_iteration()
        yield [_probabilities(each) if data.classes else each[:, None] for each in margins]


@Honours(
    ("xgboost.XGBClassifier", "xgboost.XGBRegressor"),
    swept=("n_estimators",),
    free=(
        *("colsample_bylevel", "colsample_bynode", "colsample_bytree", "device", "gamma"),
        *("grow_policy", "learning_rate", "max_bin", "max_delta_step", "max_depth", "max_leaves"),
        *("min_child_weight", "n_jobs", "random_state", "reg_alpha", "reg_lambda"),
        *("scale_pos_weight", "subsample", "verbosity"),
    ),
    only={"tree_method": (None, "hist"), "booster": (None, "gbtree")},
)
def xgboost_rounds(model: BaseEstimator, grid: Grid, data: SweepData) -> Answers:
    """`n_estimators` for XGBoost."""
    import xgboost

    if not (wanted := _rounds(model, grid, data)):
        yield from refit(model, grid, data)
        return
    params = {key: value for key, value in model.get_xgb_params().items() if value is not None}
    if data.classes > 2:
        params |= {"objective": "multi:softprob", "num_class": data.classes}
    options = {"weight": data.fit_options.get("sample_weight"), "max_bin": model.max_bin}
    binned = data.memo(
        model.max_bin, lambda: xgboost.QuantileDMatrix(data.X, data.y, nthread=1, **options)
    )
    scored = [xgboost.DMatrix(X, nthread=1) for X in data.scored]
    booster = xgboost.Booster(params, [binned, *scored])  # which then predicts incrementally
    for before, rounds in pairwise([0, *wanted]):
        for number in range(before, rounds):
            booster.update(binned, number)
        found = map(booster.predict, scored)
        yield [_both_classes(each) if data.classes else each[:, None] for each in found]


@Honours(
    ("catboost.CatBoostClassifier", "catboost.CatBoostRegressor"),
    swept=("n_estimators",),
    free=(
        *CHOSEN_BY_ROUNDS,
        *("allow_writing_files", "bootstrap_type", "cat_features", "depth", "grow_policy"),
        *("l2_leaf_reg", "max_bin", "min_data_in_leaf", "one_hot_max_size", "random_state"),
        *("random_strength", "rsm", "subsample", "thread_count", "verbose"),
    ),
)
def catboost_rounds(model: BaseEstimator, grid: Grid, data: SweepData) -> Answers:
    """`n_estimators` for CatBoost, which cannot resume a run and so makes the longest at once."""
    params = model.get_params()
    wanted = [(params | setting).get("n_estimators") for setting in grid]
    if None in (*wanted, *map(params.get, CHOSEN_BY_ROUNDS)):
        yield from refit(model, grid, data)
        return
    data.fit(model.set_params(n_estimators=max(wanted)))
    pool = import_module("catboost").Pool
    scored = [pool(X, cat_features=params.get("cat_features"), thread_count=1) for X in data.scored]
    for rounds in wanted:
        margins = [model.predict(X, "RawFormulaVal", 0, rounds, thread_count=1) for X in scored]
        yield [_probabilities(each) if data.classes else each[:, None] for each in margins]
