"""Number each category's levels and put those columns first, for a model that encodes them."""

from sklearn.preprocessing import FunctionTransformer

from harness import Stage, Step
from harness.portable.codes import codes_first

stage = Stage(
    on="features",
    order=95,
    options={"first": Step(FunctionTransformer, func=codes_first)},
    frame=True,
)
