"""Project a large table onto a few directions, where a k-d tree finds neighbours quickly."""

from sklearn.decomposition import PCA

from harness import Facts, Option, Stage, Step

DIRECTIONS = 5


def is_too_large(data: Facts) -> bool:
    """Comparing every row with every other grows with the square of the rows."""
    return data.rows > 150_000 and min(data.numeric + data.categorical, data.width) > DIRECTIONS


stage = Stage(
    on="features",
    order=70,
    options={
        "pca": Option(
            Step(PCA, n_components=DIRECTIONS), when=lambda d: is_too_large(d) and not d.text
        ),
        "none": Option(None, when=lambda data: not is_too_large(data)),
    },
)
