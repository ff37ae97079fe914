"""Least squares with an L2 penalty: ridge regression."""

from sklearn.linear_model import Ridge

from harness import Family, Sweep, When, sweeps

family = Family(
    Ridge,
    params={
        "alpha": When(
            lambda data: data.text,
            Sweep(10.0, 3.0, 1.0, 0.3, 0.1, via=sweeps.ridge_path, patience=1),
            Sweep(1e4, 2e3, 500.0, 150.0, 40.0, 10.0, 3.0, 1.0, 0.1, 1e-3, via=sweeps.ridge_path),
        ),
    },
    options={"scale": ["standard", "splines", "log", "quantile", "minmax"]},
    first=[{}, {"scale": "splines"}, {"scale": "log"}, {"scale": "quantile"}],
    sparse=True,
    pace="quick",
)
