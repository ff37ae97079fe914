"""Average many trees, each grown on a bootstrap sample."""

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from harness import ByTask, Facts, Family, Float, Int, Sweep, When, fidelity, sweeps


def wants_more_features(data: Facts) -> bool:
    return data.task == "regression" and data.width <= 40


family = Family(
    ByTask(RandomForestClassifier, RandomForestRegressor),
    params={
        "n_estimators": When(lambda data: data.rows < 1500, 200, 128),
        "criterion": ByTask("entropy", "squared_error"),
        "max_features": When(
            lambda data: data.width > 300 or data.text,
            "sqrt",
            ByTask(Float(0.08, 0.6, log=True), Float(0.1, 1.0, log=True)),
        ),
        "min_samples_split": Sweep(2, 8, 20, 50, via=sweeps.pruning),
        "min_samples_leaf": Int(1, 8, log=True),
    },
    stages=["impute", "encode", "encode_numbers", "select", "resample", "target"],
    options={
        "impute": ["native", "median"],
        "encode": When(
            lambda data: data.rows < 10_000, ["onehot", "ordinal", "target"], ["ordinal", "target"]
        ),
    },
    first=[
        {"max_features": When(wants_more_features, 0.5, 0.2), "min_samples_leaf": 1},
        {"max_features": When(wants_more_features, 0.85, 0.45)},
        {"max_features": When(wants_more_features, 0.3)},
        {"encode": "ordinal"},
        {"min_samples_leaf": 3},
        {"max_features": 0.1},
    ],
    cheap=fidelity.fewer_trees,
    pace="slow",
    one_sided=["monotonic_cst"],
)
