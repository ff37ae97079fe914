"""scikit-learn's gradient boosting: classic on small tables, with histograms on larger ones."""

from sklearn import ensemble

from harness import ByTask, Family, Float, Int, Step, Sweep, When, fidelity, sweeps

BY_LIGHTGBM = sweeps.StandIn("lightgbm", sweeps.boosting_by_lightgbm)


def rounds(*values: int) -> Sweep:
    return Sweep(*values, via=sweeps.warm_path, patience=1, stand_in=BY_LIGHTGBM)


ROUNDS = ByTask(rounds(30, 60, 100, 160, 250, 400), rounds(30, 60, 100, 160, 250, 400, 640))


def by_size(classic: type, histogram: type) -> When:
    return When(
        lambda data: data.rows * data.outputs <= 2000,
        Step(
            classic,
            n_estimators=ROUNDS,
            subsample=0.8,
            max_features=When(
                lambda data: data.classes or data.width > 40 or data.text, "sqrt", 0.5
            ),
        ),
        Step(
            histogram,
            max_iter=ROUNDS,
            max_features=0.5,
            # Without a penalty, the leaves of a rare class can take huge steps.
            l2_regularization=When(lambda data: data.classes > 2, 1.0, 0.0),
            max_bins=ByTask(127, 255),
            early_stopping=False,  # its own validation split would ignore groups and time
        ),
    )


family = Family(
    ByTask(
        by_size(ensemble.GradientBoostingClassifier, ensemble.HistGradientBoostingClassifier),
        by_size(ensemble.GradientBoostingRegressor, ensemble.HistGradientBoostingRegressor),
    ),
    params={
        "learning_rate": Float(0.06, 0.15, log=True),
        "max_leaf_nodes": When(fidelity.is_large, Int(4, 255, log=True), Int(4, 48, log=True)),
        "max_depth": None,
        "min_samples_leaf": Int(2, 50, log=True),
    },
    stages=["impute", "encode", "encode_numbers", "select", "resample", "target"],
    options={"impute": ["indicator", "median"], "encode": ["ordinal", "onehot", "target"]},
    first=[
        {
            "learning_rate": ByTask(0.08, 0.06),
            "max_leaf_nodes": ByTask(8, 16),
            "min_samples_leaf": ByTask(10, 5),
        },
        {"max_leaf_nodes": ByTask(28, 40)},
        {"max_leaf_nodes": ByTask(4, 6)},
        {"encode": "onehot"},
        fidelity.AtFullSize(
            max_leaf_nodes=200, learning_rate=0.1, min_samples_leaf=20, encode="ordinal"
        ),
        fidelity.AtFullSize(
            encode=When(lambda data: data.most_levels > 32, "target"),
            encode_numbers=When(lambda data: data.coded, "target"),
        ),
    ],
    cheap=fidelity.longer_steps,
    pace="slow",
    one_sided=["monotonic_cst"],
)
