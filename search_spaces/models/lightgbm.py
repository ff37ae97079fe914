"""Gradient boosting that grows each tree leaf by leaf."""

from lightgbm import LGBMClassifier, LGBMRegressor
from lightgbm.basic import _ConfigAliases

from harness import ByTask, Choice, Family, Float, Int, Sweep, When, fidelity, sweeps

ROUNDS = (30, 50, 75, 110, 160, 230, 330, 480, 700)
# Learned by benchmarks/openings.py.
ON_SMALL_TABLES = [
    {
        "learning_rate": 0.06,
        "num_leaves": 32,
        "min_child_samples": 5,
        "colsample_bytree": 0.7,
        "reg_lambda": 2.0,
        "extra_trees": True,
    },
    {
        "num_leaves": 4,
        "min_child_samples": 2,
        "colsample_bytree": 0.5,
        "reg_lambda": 10.0,
        "extra_trees": False,
    },
    {
        "num_leaves": 64,
        "min_child_samples": 40,
        "colsample_bytree": 0.3,
        "reg_lambda": 2.0,
        "extra_trees": True,
    },
    {"encode": "ordinal"},
]
ELSEWHERE = [
    {
        "learning_rate": ByTask(0.06, 0.05),
        "num_leaves": ByTask(8, 20),
        "min_child_samples": ByTask(10, 5),
        "colsample_bytree": ByTask(0.5, 0.7),
    },
    {"num_leaves": ByTask(48, 7), "min_child_samples": 8, "colsample_bytree": ByTask(0.8, 0.6)},
    {
        "extra_trees": True,
        "num_leaves": ByTask(20, 40),
        "min_child_samples": ByTask(5, 3),
        "learning_rate": ByTask(0.07, 0.05),
        "colsample_bytree": ByTask(None, 0.9),
    },
    {"encode": "ordinal"},
    fidelity.AtFullSize(
        num_leaves=200,
        learning_rate=0.07,
        min_child_samples=20,
        colsample_bytree=When(lambda data: data.numeric + data.categorical >= 10, 0.7, 1.0),
        extra_trees=False,
        encode="ordinal",
    ),
    fidelity.AtFullSize(
        encode=When(lambda data: data.most_levels > 32, "target"),
        encode_numbers=When(lambda data: data.coded, "target"),
    ),
]


def keywords() -> set[str]:
    """The estimators take them all through **kwargs, and ignore a misspelt one."""
    return {name for names in _ConfigAliases._get_all_param_aliases().values() for name in names}


family = Family(
    ByTask(LGBMClassifier, LGBMRegressor),
    params={
        "n_estimators": ByTask(
            Sweep(*ROUNDS, via=sweeps.lightgbm_rounds, patience=1),
            Sweep(*ROUNDS, 1000, 1450, via=sweeps.lightgbm_rounds, patience=1),
        ),
        "learning_rate": Float(0.05, 0.12, log=True),
        "num_leaves": When(fidelity.is_large, Int(4, 255, log=True), Int(4, 96, log=True)),
        "min_child_samples": Int(2, 60, log=True),
        "colsample_bytree": Float(0.3, 1.0),
        "reg_lambda": Float(0.01, 10, log=True),
        "extra_trees": Choice(False, True),
        "subsample": 0.8,
        "subsample_freq": 1,
        "max_bin": ByTask(127, 255),
        "force_col_wise": True,
        "deterministic": True,
        "n_jobs": 1,
        "verbosity": -1,
    },
    stages=["impute", "encode", "encode_numbers", "select", "resample", "target"],
    options={"impute": ["native"], "encode": ["onehot", "ordinal", "target"]},
    first=When(fidelity.is_small_classification, ON_SMALL_TABLES, ELSEWHERE),
    cheap=fidelity.longer_steps,
    pace="slow",
    one_sided=[
        "scale_pos_weight",
        "monotone_constraints",
        "pos_bagging_fraction",
        "neg_bagging_fraction",
    ],
    keywords=keywords,
    untuned_keeps=["deterministic", "force_col_wise", "verbosity"],
)
