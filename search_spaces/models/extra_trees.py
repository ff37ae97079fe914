"""Average many trees whose cuts are drawn at random."""

from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from harness import ByTask, Facts, Family, Float, Int, Sweep, When, fidelity, sweeps


def wants_more_features(data: Facts) -> bool:
    return data.task == "regression" and data.width <= 40


family = Family(
    ByTask(ExtraTreesClassifier, ExtraTreesRegressor),
    params={
        "n_estimators": When(lambda data: data.rows < 1500, 200, 128),
        "max_features": When(
            lambda data: data.width > 300 or data.text,
            "sqrt",
            ByTask(Float(0.1, 0.9, log=True), Float(0.1, 1.0, log=True)),
        ),
        "min_samples_split": Sweep(2, 8, 20, 50, via=sweeps.pruning),
        "min_samples_leaf": Int(1, 8, log=True),
    },
    stages=["impute", "encode", "encode_numbers", "select", "resample", "target"],
    options={
        "impute": ["median", "indicator"],
        "encode": When(
            lambda data: data.rows < 10_000, ["onehot", "ordinal", "target"], ["ordinal", "target"]
        ),
    },
    first=[
        {"max_features": When(wants_more_features, 0.6, 0.3), "min_samples_leaf": 1},
        {"max_features": When(wants_more_features, 1.0, 0.7)},
        {"max_features": When(wants_more_features, 0.35)},
        {"encode": "ordinal"},
        {"min_samples_leaf": 3},
    ],
    cheap=fidelity.fewer_trees,
    pace="slow",
    one_sided=["monotonic_cst"],
)
