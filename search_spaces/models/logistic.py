"""Logistic regression with an L2 penalty."""

from sklearn.linear_model import LogisticRegression

from harness import Family, Sweep, When, sweeps

family = Family(
    LogisticRegression,
    params={
        "C": When(
            lambda data: data.text,
            Sweep(1.0, 4.0, 20.0, 100.0, via=sweeps.warm_path, patience=1),
            Sweep(0.003, 0.02, 0.1, 0.5, 3.0, 20.0, 200.0, via=sweeps.warm_path, patience=1),
        ),
        # Newton's method needs few steps, but each grows with the square of the coefficients.
        "solver": When(
            lambda data: not data.text and data.width * data.outputs <= 150,
            "newton-cholesky",
            "newton-cg",
        ),
        "max_iter": 200,
    },
    options={"scale": ["standard", "splines", "log", "quantile", "minmax"]},
    first=[{}, {"scale": "splines"}, {"scale": "log"}, {"scale": "quantile"}],
    sparse=True,
    pace="quick",
)
