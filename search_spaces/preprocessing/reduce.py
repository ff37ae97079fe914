"""Narrow a text's terms, for families that cannot take a wide sparse matrix."""

from sklearn.feature_selection import SelectKBest, chi2, f_regression

from harness import Facts, Option, Stage, Step
from harness.portable.steps import SVDIfWider


def needs_dense(data: Facts) -> bool:
    return not data.takes_sparse


stage = Stage(
    on="text",
    order=30,
    options={
        "chi2": Option(
            Step(SelectKBest, score_func=chi2, k=300),
            when=needs_dense,
            needs=lambda data: data.classes,
        ),
        "correlation": Option(
            Step(SelectKBest, score_func=f_regression, k=300),
            when=needs_dense,
            needs=lambda data: not data.classes,
        ),
        "svd": Option(Step(SVDIfWider, n_components=50, n_iter=3), when=needs_dense),
    },
    families="all",
    first=[{"reduce": "svd"}],
)
