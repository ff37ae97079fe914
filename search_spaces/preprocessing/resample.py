"""Balance the classes in training. Probabilities are corrected back afterwards."""

from imblearn.over_sampling import SMOTE, SMOTENC, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler

from harness import Option, Stage, Step, When
from harness.portable.models import Rebalanced

stage = Stage(
    on="rows",
    order=90,
    options={
        "none": None,
        "weights": Option(
            Step(Rebalanced),
            when=lambda data: data.minority_share < 0.3,
            needs=lambda data: data.takes_weights,
        ),
        "oversample": Step(RandomOverSampler),
        "undersample": Step(RandomUnderSampler),
        "smote": Option(Step(SMOTE), excludes=["impute.native"]),
        "smotenc": Option(
            When(
                lambda data: data.numeric and data.categorical and not data.text,
                Step(SMOTENC, categorical_features="auto"),
                Step(SMOTE),
            ),
            excludes=["impute.native", "encode.ordinal", "encode.target"],
        ),
    },
    default=["none", "weights"],
    first=[{"resample": "weights"}],
)
