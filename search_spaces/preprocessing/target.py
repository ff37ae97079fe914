"""Standardise a quantity to predict, or its logarithm. Predictions are in its own units."""

from harness import Option, Stage, Step
from harness.portable.steps import TargetScale

stage = Stage(
    on="target",
    order=5,
    options={
        # Penalties and tolerances assume a target of about unit size.
        "standard": Option(Step(TargetScale), when=lambda data: not data.has_own_loss),
        "log": Option(
            Step(TargetScale, log=True),
            when=lambda data: data.is_target_skewed and not data.has_own_loss,
        ),
        "none": Option(None, when=lambda data: data.has_own_loss),
    },
    first=[{"target": "log"}],
)
