"""Turn categories into numbers. A level that training never saw is never an error."""

from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from harness import Facts, Option, Stage, Step, When
from harness.space.encoders import TARGET_ENCODER
from harness.space.openings import AtOnce

COLUMNS = 32  # rarer levels share one


def one_hot(drop: str | None) -> Step:
    return Step(
        OneHotEncoder,
        drop=drop,
        max_categories=COLUMNS,
        handle_unknown="infrequent_if_exist",
        sparse_output=False,
    )


def has_many_levels(data: Facts) -> bool:
    """So many that one-hot columns miss most of them, yet with rows enough for each one's mean."""
    return 100 < data.most_levels <= data.rows / 8


stage = Stage(
    on="categorical",
    order=20,
    options={
        "onehot": one_hot(None),
        "onehot_drop_first": one_hot("first"),
        "ordinal": Step(OrdinalEncoder, handle_unknown="use_encoded_value", unknown_value=-1),
        "target": Option(
            TARGET_ENCODER, when=lambda data: data.most_levels > 8 and data.classes <= 10
        ),
    },
    default=["onehot", "target"],
    first=[
        AtOnce(encode=When(has_many_levels, "target")),
        {"encode": When(lambda data: data.most_levels > COLUMNS, "target")},
        # Related rows in the encoder's own folds can mislead a model, which the inner folds show.
        {"encode": When(has_many_levels, "onehot")},
    ],
)
