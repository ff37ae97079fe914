"""Steps that several built-in stages share."""

from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from harness.space.nodes import SEED, ByTask, Step

TARGET_ENCODER = Step(
    TargetEncoder,
    target_type=ByTask("auto", "continuous"),
    cv=Step(KFold, n_splits=5, shuffle=True, random_state=SEED),
)
