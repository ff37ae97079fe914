"""Balance the classes in training. Probabilities are corrected back afterwards."""

from harness import Option, Stage, Step, When
from harness.portable.models import Rebalanced

# Named by path, so that only the options which use imbalanced-learn need it to load.
SMOTE = Step("imblearn.over_sampling.SMOTE")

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
        "oversample": Step("imblearn.over_sampling.RandomOverSampler"),
        "undersample": Step("imblearn.under_sampling.RandomUnderSampler"),
        "smote": Option(SMOTE, excludes=["impute.native"]),
        "smotenc": Option(
            When(
                lambda data: data.numeric and data.categorical and not data.text,
                Step("imblearn.over_sampling.SMOTENC", categorical_features="auto"),
                SMOTE,
            ),
            excludes=["impute.native", "encode.ordinal", "encode.target"],
        ),
    },
    default=["none", "weights"],
    first=[{"resample": "weights"}],
)
