"""Vote among, or average, the nearest training rows."""

from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from harness import ByTask, Choice, Facts, Family, Step, Sweep, When, sweeps
from harness.fidelity import AtFullSize
from harness.portable.neighbors import (
    CellNeighborsClassifier,
    CellNeighborsRegressor,
    ShuffledNeighborsClassifier,
    ShuffledNeighborsRegressor,
)
from harness.space.declarations import USUAL_STAGES

MOST_EXACT_ROWS = 150_000
NARROW = 6  # a k-d tree pays only in a few dimensions
EXACT = {
    "algorithm": When(lambda data: data.width > NARROW, "brute", "auto"),
    # Only Euclidean distance is fast on large tables, and it ranks unit-length text as cosine does.
    "metric": When(
        lambda data: data.text,
        When(lambda data: data.width, Choice("cosine", "euclidean"), "cosine"),
        When(
            lambda data: data.rows**2 * data.width < 2e10,
            Choice("euclidean", "manhattan", "cosine"),
            "euclidean",
        ),
    ),
}


def is_too_large(data: Facts) -> bool:
    """Comparing every row with every other grows with the square of the rows."""
    return data.rows > MOST_EXACT_ROWS and data.width > NARROW and not data.text


def by_table(plain: type, shuffled: type, in_cells: type) -> When:
    exact = When(lambda data: data.is_sorted, Step(shuffled, **EXACT), Step(plain, **EXACT))
    return When(is_too_large, in_cells, exact)


family = Family(
    ByTask(
        by_table(KNeighborsClassifier, ShuffledNeighborsClassifier, CellNeighborsClassifier),
        by_table(KNeighborsRegressor, ShuffledNeighborsRegressor, CellNeighborsRegressor),
    ),
    params={
        "n_neighbors": Sweep(1, 3, 5, 8, 12, 18, 27, 40, 60, 90, via=sweeps.neighbors_by_products),
        "weights": Sweep("distance", "uniform", via=sweeps.neighbors_by_products),
    },
    stages=[*USUAL_STAGES, "project"],
    options={
        "scale": ["standard", "quantile", "minmax", "log"],
        "project": When(is_too_large, ["none", "pca"], ["none"]),
    },
    first=[
        {},
        {"metric": "manhattan"},
        {"scale": "quantile"},
        {"scale": "minmax"},
        {"encode": "target"},
        {"scale": "log"},
        {"metric": "cosine"},
        # Whichever of these the samples did not choose.
        AtFullSize(project="pca"),
        AtFullSize(project="none"),
    ],
    sparse=True,
    pace="quick",
)
