"""Vote among, or average, the nearest training rows."""

from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from harness import ByTask, Choice, Family, Sweep, When, sweeps

family = Family(
    ByTask(KNeighborsClassifier, KNeighborsRegressor),
    params={
        "n_neighbors": Sweep(1, 3, 5, 8, 12, 18, 27, 40, 60, 90, via=sweeps.neighbors),
        "weights": Sweep("distance", "uniform", via=sweeps.neighbors),
        # A k-d tree pays only in a few dimensions, as after `project`.
        "algorithm": When(lambda data: data.width > 6 and data.rows <= 150_000, "brute", "auto"),
        # Only Euclidean distance is fast on large tables, and it ranks unit-length text as
        # cosine does.
        "metric": When(
            lambda data: data.text,
            When(lambda data: data.width, Choice("cosine", "euclidean"), "cosine"),
            When(
                lambda data: data.rows**2 * data.width < 2e10,
                Choice("euclidean", "manhattan", "cosine"),
                "euclidean",
            ),
        ),
    },
    stages=["impute", "encode", "scale", "select", "project", "resample", "target"],
    options={"scale": ["standard", "quantile", "minmax", "log"]},
    first=[
        {},
        {"metric": "manhattan"},
        {"scale": "quantile"},
        {"scale": "minmax"},
        {"encode": "target"},
        {"scale": "log"},
        {"metric": "cosine"},
    ],
    sparse=True,
    pace="quick",
)
