"""Every number of rounds from one boosting run, on features that are binned once."""

from typing import Any

import numpy as np
from scipy.special import expit, softmax

from harness.sweeps.data import Answers, Grid, SweepData

# These decide how LightGBM bins its features.
BINNING = ("max_bin", "min_data_in_bin", "subsample_for_bin", "random_state", "verbosity", "n_jobs")
SKLEARN_ONLY = ("n_estimators", "importance_type", "class_weight", "objective")


def _probabilities(margins: Any) -> Any:
    if margins.ndim == 2:
        return softmax(margins, axis=1)
    return _both_classes(expit(margins))


def _both_classes(proba: Any) -> Any:
    return proba if proba.ndim == 2 else np.column_stack([1 - proba, proba])


def lightgbm_rounds(model: Any, grid: Grid, data: SweepData) -> Answers:
    """`n_estimators` for LGBMClassifier."""
    import lightgbm

    params = {k: v for k, v in model.get_params().items() if k not in SKLEARN_ONLY}
    params |= {"objective": "binary", "metric": "None", "feature_pre_filter": False}
    if data.classes > 2:
        params |= {"objective": "multiclass", "num_class": data.classes}
    binning = {k: v for k, v in params.items() if k in (*BINNING, "feature_pre_filter")}
    weights = data.fit_options.get("sample_weight")
    binned = data.memo(
        binning,
        lambda: lightgbm.Dataset(data.X, data.y, weight=weights, params=binning).construct(),
    )
    booster = lightgbm.Booster(params, binned)
    margins: list[Any] = [0.0] * len(data.scored)
    rounds = trees = 0
    for setting in grid:
        for _ in range(rounds, setting["n_estimators"]):
            booster.update()
        rounds = setting["n_estimators"]
        if booster.current_iteration() > trees:  # a round that finds no split adds no tree
            margins = [
                before + booster.predict(X, trees, -1, raw_score=True, num_threads=1)
                for before, X in zip(margins, data.scored, strict=True)
            ]
            trees = booster.current_iteration()
        yield [_probabilities(each) for each in margins]


def xgboost_rounds(model: Any, grid: Grid, data: SweepData) -> Answers:
    """`n_estimators` for XGBClassifier."""
    import xgboost

    params = {key: value for key, value in model.get_xgb_params().items() if value is not None}
    if data.classes > 2:
        params |= {"objective": "multi:softprob", "num_class": data.classes}
    options = {"weight": data.fit_options.get("sample_weight"), "max_bin": model.max_bin}
    binned = data.memo(
        model.max_bin, lambda: xgboost.QuantileDMatrix(data.X, data.y, nthread=1, **options)
    )
    scored = [xgboost.DMatrix(X, nthread=1) for X in data.scored]
    booster = xgboost.Booster(params, [binned, *scored])  # which then predicts incrementally
    for setting in grid:
        for number in range(booster.num_boosted_rounds(), setting["n_estimators"]):
            booster.update(binned, number)
        yield [_both_classes(booster.predict(each)) for each in scored]
