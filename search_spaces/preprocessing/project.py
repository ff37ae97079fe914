"""Map all features together into another space."""

from sklearn.decomposition import PCA
from sklearn.kernel_approximation import Nystroem

from harness import Facts, Float, FromData, Option, Stage, Step
from harness.portable.steps import UnitSpread

MOST_CELLS = 40_000_000


def is_dense(data: Facts) -> bool:
    return not (data.text and data.takes_sparse)


def landmarks(data: Facts) -> int:
    """As many as memory allows: each is a column."""
    return min(max(MOST_CELLS // data.rows, 100), 400, data.rows // 4)


stage = Stage(
    on="features",
    order=70,
    options={
        "none": None,
        "unit_spread": Option(Step(UnitSpread), needs=is_dense),
        "kernel": Option(
            [
                Step(UnitSpread),
                Step(Nystroem, gamma=Float(0.05, 10, log=True), n_components=FromData(landmarks)),
            ],
            needs=is_dense,
        ),
        "pca": Step(PCA, n_components=FromData(lambda data: min(max(data.width, 1), 5))),
    },
    default=["none"],
)
