"""Fill in missing numbers."""

from sklearn.impute import SimpleImputer

from harness import Option, Stage, Step, sweeps


def fill(strategy: str, **more: bool) -> Step:
    return Step(SimpleImputer, strategy=strategy, keep_empty_features=True, **more)


stage = Stage(
    on="numeric",
    order=10,
    options={
        "median": fill("median"),  # also where training has no gaps, since new rows may
        "indicator": Option(fill("median", add_indicator=True), when=lambda data: data.has_gaps),
        "mean": fill("mean"),
        "most_frequent": fill("most_frequent"),
        "native": None,
    },
    default=["median", "indicator"],
    first=[{"impute": "indicator"}],
    shortcuts={SimpleImputer: sweeps.fill_where_needed},
)
