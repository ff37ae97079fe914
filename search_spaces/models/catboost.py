"""Gradient boosting on symmetric trees, with its own encoding of categories."""

from harness import ByTask, Facts, Family, Float, FromData, Int, Sweep, When, fidelity, sweeps


def is_small(data: Facts) -> bool:
    return data.rows < 3000


family = Family(
    ByTask("catboost.CatBoostClassifier", "catboost.CatBoostRegressor"),
    params={
        "n_estimators": When(
            is_small,
            Sweep(50, 100, 160, 250, 400, 600, via=sweeps.catboost_rounds),
            Sweep(50, 100, 160, 250, 400, 600, 1000, via=sweeps.catboost_rounds),
        ),
        "learning_rate": Float(0.04, 0.15, log=True),
        "depth": Int(3, 9),
        "l2_leaf_reg": Float(0.3, 10, log=True),
        "random_strength": 0.8,
        "bootstrap_type": "Bernoulli",
        "subsample": 0.9,
        # Each split looks at a share of a wide table's columns.
        "rsm": When(lambda data: data.numeric > 30 or data.text, 0.25, 1.0),
        "max_bin": 128,
        "cat_features": FromData(lambda data: tuple(range(data.categorical))),
        "one_hot_max_size": 15,
        # Left open, these two would change with the number of rounds.
        "leaf_estimation_iterations": 1,
        "max_ctr_complexity": 1,
        "thread_count": 1,
        "allow_writing_files": False,
        "verbose": False,
    },
    stages=["impute", "codes", "resample", "target"],
    options={"impute": ["native"]},
    first=[
        {
            "learning_rate": When(is_small, 0.04, 0.08),
            "depth": When(is_small, 5, 7),
            "l2_leaf_reg": 3,
        },
        {"learning_rate": When(is_small, 0.08, 0.04), "depth": When(is_small, 7, 5)},
        {"depth": 3},
        fidelity.AtFullSize(learning_rate=0.12, depth=9),
    ],
    cheap=fidelity.longer_steps,
    frame=True,
    integer_labels=True,
    pace="slow",
    one_sided=["scale_pos_weight", "monotone_constraints"],
    untuned_keeps=["cat_features", "thread_count", "allow_writing_files"],
    when_named=True,
)
