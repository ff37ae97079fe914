"""Keep the most useful features."""

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import (
    RFE,
    SelectFromModel,
    SelectKBest,
    chi2,
    f_classif,
    f_regression,
)
from sklearn.linear_model import LassoCV, LogisticRegression, Ridge
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from harness import ByTask, Choice, Facts, Option, Stage, Step, When

KEEP = Choice(50, 200, 15)
GAPS = ["impute.native"]


def is_wide(data: Facts) -> bool:
    return data.width > max(200, data.rows / 2) and not data.text


# Linear selectors compare coefficients, so they need a common scale.
COMMON_SCALE = Step(StandardScaler, with_mean=False)

stage = Stage(
    on="features",
    order=60,
    options={
        "anova": Option(
            Step(SelectKBest, score_func=ByTask(f_classif, f_regression), k=KEEP),
            when=is_wide,
            excludes=GAPS,
        ),
        "none": None,
        "chi2": Option(
            [
                When(
                    lambda data: not (data.text and data.takes_sparse),
                    Step(MinMaxScaler, clip=True),
                ),
                Step(SelectKBest, score_func=chi2, k=KEEP),
            ],
            needs=lambda data: data.classes,
            excludes=GAPS,
        ),
        "rfe": Option(
            [
                COMMON_SCALE,
                Step(
                    RFE,
                    estimator=ByTask(Step(LogisticRegression, max_iter=500), Step(Ridge)),
                    n_features_to_select=Choice(0.5, 0.2),
                    step=0.2,
                ),
            ],
            excludes=GAPS,
        ),
        "l1": Option(
            [
                COMMON_SCALE,
                Step(
                    SelectFromModel,
                    estimator=ByTask(
                        Step(LogisticRegression, l1_ratio=1, solver="saga", C=Choice(1.0, 0.1)),
                        Step(LassoCV, cv=3, alphas=20),
                    ),
                ),
            ],
            excludes=GAPS,
        ),
        "forest": Option(
            Step(
                SelectFromModel,
                estimator=ByTask(
                    Step(RandomForestClassifier, n_estimators=100),
                    Step(RandomForestRegressor, n_estimators=100, max_features=0.3),
                ),
            ),
            excludes=GAPS,
        ),
    },
    default=["anova", "none"],
    first=[{"select.anova.k": 200}, {"select": "none"}],
)
