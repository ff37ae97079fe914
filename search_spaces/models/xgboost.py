"""Gradient boosting that grows each tree level by level."""

import json
import warnings

import xgboost

from harness import ByTask, Choice, Family, Float, FromData, Int, Sweep, When, fidelity, sweeps

ROUNDS = (30, 50, 75, 110, 160, 230, 330, 480, 700)
# Learned by benchmarks/openings.py.
ON_SMALL_TABLES = [
    {
        "learning_rate": 0.07,
        "max_depth": 2,
        "min_child_weight": 1,
        "colsample_bytree": 0.5,
        "reg_lambda": 1.0,
    },
    {"max_depth": 3, "min_child_weight": 3, "colsample_bytree": 1.0, "reg_lambda": 3.0},
    {"max_depth": 6, "min_child_weight": 0.3, "colsample_bytree": 0.5, "reg_lambda": 1.0},
    {"encode": "ordinal"},
]
ELSEWHERE = [
    {
        "learning_rate": ByTask(0.07, 0.05),
        "max_depth": ByTask(4, 5),
        "min_child_weight": ByTask(1, 3),
        "colsample_bytree": 0.5,
        "colsample_bynode": 0.5,
    },
    {"max_depth": 9, "min_child_weight": ByTask(0.3, 3), "colsample_bytree": 0.8},
    {"max_depth": ByTask(2, 3), "learning_rate": ByTask(0.1, 0.06)},
    {"encode": "ordinal"},
    fidelity.AtFullSize(
        grow_policy="lossguide",
        max_depth=24,
        learning_rate=0.07,
        min_child_weight=1,
        colsample_bytree=When(lambda data: data.numeric + data.categorical >= 10, 0.7, 1.0),
        encode="ordinal",
    ),
    fidelity.AtFullSize(
        encode=When(lambda data: data.most_levels > 32, "target"),
        encode_numbers=When(lambda data: data.coded, "target"),
    ),
]


def why_not_on(device: str) -> str | None:
    """XGBoost falls back to the CPU with a mere warning, so ask it where it trained."""
    if device == "cpu":
        return None
    with warnings.catch_warnings(action="ignore"):
        try:
            booster = xgboost.train({"device": device}, xgboost.DMatrix([[0], [1]], [0, 1]), 1)
            used = json.loads(booster.save_config())["learner"]["generic_param"]["device"]
        except xgboost.core.XGBoostError:
            used = "cpu"
    if used.startswith(device):
        return None
    return "XGBoost finds no GPU that it can use."


family = Family(
    ByTask(xgboost.XGBClassifier, xgboost.XGBRegressor),
    params={
        "n_estimators": ByTask(
            Sweep(*ROUNDS, via=sweeps.xgboost_rounds, patience=1),
            Sweep(*ROUNDS, 1000, 1450, via=sweeps.xgboost_rounds, patience=1),
        ),
        "learning_rate": ByTask(Float(0.06, 0.15, log=True), Float(0.04, 0.12, log=True)),
        "max_depth": When(fidelity.is_large, Int(2, 24, log=True), Int(2, 10)),
        "max_leaves": When(fidelity.is_large, 255, 0),
        "grow_policy": When(fidelity.is_large, Choice("depthwise", "lossguide"), "depthwise"),
        "min_child_weight": Float(0.1, 10, log=True),
        "colsample_bytree": ByTask(Float(0.3, 1.0), 1.0),
        "colsample_bynode": ByTask(1.0, Float(0.3, 1.0)),
        "reg_lambda": Float(0.1, 10, log=True),
        "subsample": 0.8,
        "max_bin": ByTask(128, 256),
        "tree_method": "hist",
        "device": FromData(lambda data: data.device),
        "n_jobs": 1,
    },
    stages=["impute", "encode", "encode_numbers", "select", "resample", "target"],
    options={"impute": ["native"], "encode": ["onehot", "ordinal", "target"]},
    first=When(fidelity.is_small_classification, ON_SMALL_TABLES, ELSEWHERE),
    cheap=fidelity.longer_steps,
    integer_labels=True,
    why_not_on=why_not_on,
    pace="slow",
    one_sided=["scale_pos_weight", "monotone_constraints", "base_score"],
    untuned_keeps=["device"],
)
