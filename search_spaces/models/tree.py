"""One decision tree."""

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from harness import ByTask, Choice, Family, Int, Sweep, When, fidelity, sweeps

family = Family(
    ByTask(DecisionTreeClassifier, DecisionTreeRegressor),
    params={
        "max_depth": Sweep(2, 3, 4, 5, 7, 10, None, via=sweeps.pruning),
        "min_samples_split": Sweep(100, 40, 15, 2, via=sweeps.pruning),
        "min_samples_leaf": Int(1, 64, log=True),
        "criterion": ByTask(Choice("entropy", "gini"), "squared_error"),
    },
    stages=["impute", "encode", "encode_numbers", "select", "resample", "target"],
    options={"impute": ["native", "median"], "encode": ["onehot", "ordinal", "target"]},
    first=[
        {"min_samples_leaf": 10},
        {"min_samples_leaf": 25},
        {"min_samples_leaf": 3},
        {"criterion": "gini"},
        {"encode": "ordinal"},
        # A deep tree splits on the noise in target encoding, which a sample is too small to show.
        fidelity.AtFullSize(encode=When(lambda data: data.most_levels > 32, "onehot")),
    ],
    is_one_tree=True,
    pace="quick",
    one_sided=["monotonic_cst"],
)
