"""Treat a missing category as a level of its own, or fill it in."""

from sklearn.impute import SimpleImputer

from harness import Stage, Step

stage = Stage(
    on="categorical",
    order=10,
    options={
        "own_level": None,
        "most_frequent": Step(
            SimpleImputer, strategy="most_frequent", missing_values="", keep_empty_features=True
        ),
    },
    default=["own_level"],
    families="all",
)
