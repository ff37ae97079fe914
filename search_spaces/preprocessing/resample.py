"""Balance the classes in training. Probabilities are corrected back afterwards."""

from harness import Facts, Option, Stage, Step, When
from harness.portable.models import Rebalanced

# Named by path, so that only the options which use imbalanced-learn need it to load.
SMOTE = Step("imblearn.over_sampling.SMOTE")


def is_unweighted(data: Facts) -> bool:
    """A sampler does not carry the rows' weights along."""
    return not data.is_weighted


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
        "oversample": Option(Step("imblearn.over_sampling.RandomOverSampler"), needs=is_unweighted),
        "undersample": Option(
            Step("imblearn.under_sampling.RandomUnderSampler"), needs=is_unweighted
        ),
        "smote": Option(SMOTE, needs=is_unweighted, excludes=["impute.native"]),
        "smotenc": Option(
            When(
                lambda data: data.numeric and data.categorical and not data.text,
                Step("imblearn.over_sampling.SMOTENC", categorical_features="auto"),
                SMOTE,
            ),
            needs=is_unweighted,
            excludes=["impute.native", "encode.ordinal", "encode.target"],
        ),
    },
    default=["none", "weights"],
    first=[{"resample": "weights"}],
)
