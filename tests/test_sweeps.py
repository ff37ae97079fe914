"""Each shortcut against plain refitting."""

import numpy as np
import pytest
from helpers import mixed_table, understood
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from harness import sweeps
from harness.config.options import Settings
from harness.evaluate import features
from harness.evaluate.evaluator import Evaluator
from harness.recipe.recipe import pipeline_call
from harness.search.experiment import Experiment
from harness.space.catalog import Catalog

ALPHAS = [{"alpha": alpha} for alpha in (0.01, 1, 5)]
ROUNDS = [{"n_estimators": rounds} for rounds in (3, 10, 25)]
NEIGHBORS = [{"n_neighbors": k, "weights": w} for k in (1, 4, 15) for w in ("uniform", "distance")]
SAMPLED = {"subsample": 0.8, "colsample_bytree": 0.5, "n_jobs": 1, "random_state": 1}
EXACT = [
    (sweeps.smoothing, MultinomialNB(), ALPHAS),
    (sweeps.smoothing, BernoulliNB(binarize=1.0), ALPHAS),
    (sweeps.variance_smoothing, GaussianNB(), [{"var_smoothing": v} for v in (1e-9, 0.1, 3)]),
    (
        sweeps.warm_path,
        LogisticRegression(solver="newton-cholesky", tol=1e-9),
        [{"C": 0.01}, {"C": 10}],
    ),
    (sweeps.warm_path, GradientBoostingClassifier(subsample=0.8, random_state=0), ROUNDS),
    (sweeps.warm_path, HistGradientBoostingClassifier(), [{"max_iter": 3}, {"max_iter": 9}]),
    (sweeps.lightgbm_rounds, LGBMClassifier(subsample_freq=1, verbosity=-1, **SAMPLED), ROUNDS),
    (sweeps.xgboost_rounds, XGBClassifier(**SAMPLED), ROUNDS),
]


def problem(classes, is_tied, columns=6):
    X, y = make_classification(400, columns, n_informative=4, n_classes=classes, random_state=0)
    X = np.abs(X.round() if is_tied else X)
    return sweeps.SweepData(X[:300], y[:300], [X[300:], X[:10]])


def gaps(sweep, model, grid, data):
    for setting, answers in zip(grid, sweep(clone(model), grid, data), strict=True):
        plain = clone(model).set_params(**setting).fit(data.X, data.y)
        yield np.abs(np.vstack(answers) - plain.predict_proba(np.vstack(data.scored)))


@pytest.mark.parametrize("classes, is_tied", [(2, False), (3, True)])
@pytest.mark.parametrize("sweep, model, grid", EXACT, ids=[type(e[1]).__name__ for e in EXACT])
def test_exact_sweeps(sweep, model, grid, classes, is_tied):
    assert max(gap.max() for gap in gaps(sweep, model, grid, problem(classes, is_tied))) < 1e-5


def test_neighbors_are_exact_without_ties_and_close_with_them():
    def found(is_tied):
        return list(gaps(sweeps.neighbors, KNeighborsClassifier(), NEIGHBORS, problem(3, is_tied)))

    assert np.max(found(False)) < 1e-9
    *smaller, largest = found(True)
    assert largest.max() < 1e-9
    assert np.mean(smaller) < 0.12  # tied rows are interchangeable, and a plain fit picks others


def test_pruning_is_exact_where_no_random_draw_matters():
    grid = [{"max_depth": d, "min_samples_split": s} for d in (1, 3, None) for s in (60, 10)]
    for is_tied in (False, True):
        full = problem(3, is_tied)
        data = sweeps.SweepData(full.X[:, :1], full.y, [full.scored[0][:, :1]])
        for model in (DecisionTreeClassifier(), RandomForestClassifier(10, random_state=0)):
            assert np.max(list(gaps(sweeps.pruning, model, grid, data))) < 1e-9


@pytest.mark.parametrize(
    "space",
    [
        {
            "text": "words",
            "text.words.max_features": 20,
            "text.words.min_df": 3,
            "scale": "quantile",
        },
        {"text": "characters", "weighting": "binary", "encode": "target", "select": "anova"},
    ],
)
def test_cached_preprocessing_equals_the_pipelines_own(space):
    dataset, catalog = understood(mixed_table()), Catalog.load(families=["logistic"])
    experiment = Experiment(dataset, Settings.parse({"space": {"logistic": space}}), catalog)
    recipe, fold = experiment.space("logistic", 0).at({}).at(0), experiment.plan.outer[0]
    cached = Evaluator(experiment.context).preprocessor.features(recipe, fold.train)
    plain = catalog.registry.build(pipeline_call(recipe, dataset.schema))[:-1]
    trained = plain.fit_transform(dataset.table.iloc[fold.train.index], dataset.y[fold.train.index])
    assert abs(cached.train() - trained).max() < 1e-12
    assert (
        abs(cached.of(fold.score) - plain.transform(dataset.table.iloc[fold.score.index])).max()
        < 1e-12
    )


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(features, "CACHE_BYTES", 20_000)
    cache, made = features.Cache(), []
    for key in "abcab":
        cache.get(key, lambda key=key: made.append(key) or np.zeros(1000))
    assert made == list("abcab")
    assert cache.get("b", lambda: None) is not None
