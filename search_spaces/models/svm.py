"""A support vector machine: linear on text, else with a Gaussian kernel, approximate if large."""

from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

from harness import ByTask, Facts, Family, Float, Step, Sweep, When, sweeps
from harness.space.declarations import USUAL_STAGES

MOST_EXACT_ROWS = 20_000


def has_exact_kernel(data: Facts) -> bool:
    """Its cost grows with the square of the rows, or faster."""
    return data.rows <= MOST_EXACT_ROWS and not data.text


KERNEL = {
    "C": Sweep(0.3, 1.0, 3.0, 10.0, 30.0, 100.0, via=sweeps.one_kernel, patience=1),
    "gamma": Float(0.05, 10, log=True),
}
LINEAR = {"C": Sweep(0.03, 0.2, 1.0, 5.0, 25.0, patience=1)}

family = Family(
    ByTask(
        When(has_exact_kernel, Step(SVC, **KERNEL), Step(LinearSVC, **LINEAR)),
        When(
            has_exact_kernel,
            Step(SVR, **KERNEL),
            Step(LinearSVR, loss="squared_epsilon_insensitive", **LINEAR),
        ),
    ),
    stages=[*USUAL_STAGES, "project"],
    options={
        "project": When(
            has_exact_kernel, ["unit_spread"], When(lambda data: data.text, ["none"], ["kernel"])
        )
    },
    first=[
        {"gamma": 1.0, "project.kernel.gamma": 1.0},
        {"scale": "minmax"},
        {"gamma": 0.25, "project.kernel.gamma": 0.25},
        {"gamma": 3.0, "project.kernel.gamma": 3.0},
        {"scale": "quantile"},
    ],
    sparse=True,
    pace="slow",
    when_named=True,
)
