"""Put numbers on a common scale, reshape them, or bin them."""

from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    MinMaxScaler,
    PowerTransformer,
    QuantileTransformer,
    RobustScaler,
    SplineTransformer,
    StandardScaler,
)

from harness import Choice, Option, Stage, Step, When
from harness.portable.columns import signed_log
from harness.portable.steps import OneHotBins

STANDARD = Step(StandardScaler)
RANKS = Step(QuantileTransformer, n_quantiles=100)
BINS = Choice(8, 4, 16, 2)
MOST_RANKED = 200  # ranking goes column by column

stage = Stage(
    on="numeric",
    order=30,
    options={
        "standard": STANDARD,
        "minmax": Step(MinMaxScaler, clip=True),
        "robust": Step(RobustScaler),
        "quantile": Option([RANKS, STANDARD], when=lambda data: data.numeric <= MOST_RANKED),
        "power": Step(PowerTransformer),
        "log": Option(
            [Step(FunctionTransformer, func=signed_log, feature_names_out="one-to-one"), STANDARD],
            when=lambda data: data.is_skewed,
        ),
        # Ranking first keeps a flag or a mostly-zero column from collapsing into one bin.
        "bins": [
            When(lambda data: data.numeric <= MOST_RANKED, RANKS),
            When(
                lambda data: data.numeric <= 5,
                Step(KBinsDiscretizer, n_bins=BINS, strategy="uniform", encode="onehot-dense"),
                Step(OneHotBins, n_bins=BINS),
            ),
        ],
        "splines": Option(
            [RANKS, Step(SplineTransformer, n_knots=4, degree=2, include_bias=False)],
            when=lambda data: data.numeric * data.outputs <= 60 and not data.text,
        ),
        "none": None,
    },
    default=["standard", "minmax", "quantile", "log"],
)
