"""Naive Bayes with a bell curve for each feature and class."""

from sklearn.naive_bayes import GaussianNB

from harness import Family, Sweep, sweeps

family = Family(
    GaussianNB,
    params={
        "var_smoothing": Sweep(
            1e-9, 1e-6, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, via=sweeps.variance_smoothing
        ),
    },
    options={"scale": ["standard", "quantile", "minmax", "log"], "resample": ["none"]},
    first=[{}, {"scale": "quantile"}, {"scale": "minmax"}, {"scale": "log"}, {"encode": "target"}],
    pace="quick",
)
