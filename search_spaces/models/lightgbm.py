"""Gradient boosting that grows each tree leaf by leaf."""

from lightgbm import LGBMClassifier, LGBMRegressor

from harness import ByTask, Choice, Family, Float, Int, Sweep, When, fidelity, sweeps

family = Family(
    ByTask(LGBMClassifier, LGBMRegressor),
    params={
        "n_estimators": Sweep(
            30, 50, 75, 110, 160, 230, 330, 480, 700, via=sweeps.lightgbm_rounds, patience=1
        ),
        "learning_rate": Float(0.05, 0.12, log=True),
        "num_leaves": When(fidelity.is_large, Int(4, 255, log=True), Int(4, 96, log=True)),
        "min_child_samples": Int(2, 60, log=True),
        "colsample_bytree": Float(0.3, 1.0),
        "reg_lambda": Float(0.01, 10, log=True),
        "extra_trees": Choice(False, True),
        "subsample": 0.8,
        "subsample_freq": 1,
        "max_bin": 127,
        "force_col_wise": True,
        "deterministic": True,
        "n_jobs": 1,
        "verbosity": -1,
    },
    stages=["impute", "encode", "select", "resample", "target"],
    options={"impute": ["native"], "encode": ["onehot", "ordinal", "target"]},
    first=[
        {"learning_rate": 0.06, "num_leaves": 8, "min_child_samples": 10, "colsample_bytree": 0.5},
        {"num_leaves": 48, "min_child_samples": 8, "colsample_bytree": 0.8},
        {"extra_trees": True, "num_leaves": 20, "min_child_samples": 5, "learning_rate": 0.07},
        {"encode": "ordinal"},
        fidelity.AtFullSize(
            num_leaves=200,
            learning_rate=0.07,
            min_child_samples=20,
            colsample_bytree=When(lambda data: data.numeric + data.categorical >= 10, 0.7, 1.0),
            extra_trees=False,
            encode="ordinal",
        ),
        fidelity.AtFullSize(encode=When(lambda data: data.most_levels > 32, "target")),
    ],
    cheap=fidelity.longer_steps,
    pace="slow",
    untuned_keeps=["deterministic", "force_col_wise", "verbosity"],
)
