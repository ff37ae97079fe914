"""Each shortcut against plain refitting."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import FAMILIES, mixed_table, noise_table, understood
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone, is_regressor
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import BernoulliNB, ComplementNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import KBinsDiscretizer
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier, XGBRegressor

from harness import sweeps
from harness.config.options import Settings
from harness.evaluate import cache
from harness.evaluate.evaluator import Evaluator
from harness.portable.models import from_margins
from harness.portable.neighbors import CellNeighborsClassifier, CellNeighborsRegressor
from harness.portable.steps import OneHotBins
from harness.recipe.recipe import pipeline_call
from harness.search.experiment import Experiment
from harness.space.catalog import Catalog
from harness.sweeps.nearest import nearest_rows

ALPHAS = [{"alpha": alpha} for alpha in (0.01, 1, 5)]
ROUNDS = [{"n_estimators": rounds} for rounds in (3, 10, 25)]
NEIGHBORS = [{"n_neighbors": k, "weights": w} for k in (1, 4, 15) for w in ("uniform", "distance")]
SAMPLED = {"subsample": 0.8, "colsample_bytree": 0.5, "n_jobs": 1, "random_state": 1}
COSTS = [{"C": 0.1}, {"C": 3}]
EPOCHS = [{"max_iter": count} for count in (2, 7, 60)]
IN_ORDER = {"shuffle": False, "tol": 0.01, "n_iter_no_change": 2, "random_state": 0}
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
    (sweeps.warm_path, HistGradientBoostingClassifier(early_stopping=False), EPOCHS[:2]),
    (sweeps.lightgbm_rounds, LGBMClassifier(subsample_freq=1, verbosity=-1, **SAMPLED), ROUNDS),
    (sweeps.xgboost_rounds, XGBClassifier(**SAMPLED), ROUNDS),
    (sweeps.one_kernel, SVC(gamma=0.2, tol=1e-8), COSTS),
    (sweeps.epochs, MLPClassifier(8, **IN_ORDER), EPOCHS),
    (sweeps.ridge_path, Ridge(), ALPHAS),
    (sweeps.warm_path, GradientBoostingRegressor(subsample=0.8, random_state=0), ROUNDS),
    (sweeps.warm_path, HistGradientBoostingRegressor(early_stopping=False), EPOCHS[:2]),
    (sweeps.lightgbm_rounds, LGBMRegressor(subsample_freq=1, verbosity=-1, **SAMPLED), ROUNDS),
    (sweeps.xgboost_rounds, XGBRegressor(**SAMPLED), ROUNDS),
    (sweeps.one_kernel, SVR(gamma=0.2, tol=1e-8), COSTS),
    (sweeps.epochs, MLPRegressor(hidden_layer_sizes=8, **IN_ORDER), EPOCHS),
]


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def problem(classes, is_tied, columns=6):
    X, y = make_classification(400, columns, n_informative=4, n_classes=classes, random_state=0)
    X = np.abs(X.round() if is_tied else X)
    return sweeps.SweepData(X[:300], y[:300], [X[300:], X[:10]])


def suited(data, model, is_weighted=False):
    """With a quantity for a regressor to predict."""
    random = np.random.default_rng(0)
    if is_regressor(model):
        data = replace(data, y=data.y + random.normal(3, 0.3, data.y.size))
    weights = {"sample_weight": random.exponential(size=data.y.size)}
    return replace(data, fit_options=weights) if is_weighted else data


def outputs(model, X):
    if is_regressor(model):
        return model.predict(X)[:, None]
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    return from_margins(model.decision_function(X))


def gaps(sweep, model, grid, data):
    for setting, answers in zip(grid, sweep(clone(model), grid, data), strict=True):
        plain = clone(model).set_params(**setting).fit(data.X, data.y, **data.fit_options)
        yield np.abs(np.vstack(answers) - outputs(plain, np.vstack(data.scored)))


@pytest.fixture
def no_refits(monkeypatch):
    """Or a sweep that gave up would only be compared with itself."""
    for home in (sweeps.data, sweeps.boosting, sweeps.networks, sweeps.ridge):
        monkeypatch.setattr(home, "refit", None)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("classes, is_tied", [(2, False), (3, True)])
@pytest.mark.parametrize("sweep, model, grid", EXACT, ids=[type(e[1]).__name__ for e in EXACT])
def test_exact_sweeps(sweep, model, grid, classes, is_tied, is_weighted, no_refits):
    data = suited(problem(classes, is_tied), model, is_weighted)
    assert max(gap.max() for gap in gaps(sweep, model, grid, data)) < 1e-5


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("kind, classes", [("Classifier", 2), ("Classifier", 3), ("Regressor", 2)])
def test_catboosts_rounds_are_exact(kind, classes, is_weighted, no_refits):
    catboost = pytest.importorskip("catboost")
    family = Catalog.load(families=["catboost"]).families["catboost"]
    fixed = {name: v for name, v in family.params.items() if isinstance(v, int | float | str)}
    model = getattr(catboost, f"CatBoost{kind}")(learning_rate=0.1, depth=2, **fixed)
    data = suited(problem(classes, is_tied=True), model, is_weighted)
    grid = [{"n_estimators": 5}, {"n_estimators": 210}]  # some of its defaults change at 200
    assert max(gap.max() for gap in gaps(sweeps.catboost_rounds, model, grid, data)) < 1e-5


@pytest.mark.filterwarnings("ignore")
def test_shuffled_epochs_are_close():
    model = MLPClassifier(32, batch_size=30, learning_rate_init=0.004, random_state=0)
    assert max(gap.mean() for gap in gaps(sweeps.epochs, model, EPOCHS, problem(3, False))) < 0.04


def lightgbm(**params):
    return LGBMClassifier(**{"subsample_freq": 1, "verbosity": -1} | SAMPLED | params)


class Doubled(LGBMClassifier):
    def fit(self, X, y):
        return super().fit(X, y, sample_weight=1 + y)


DEPTHS = [{"max_depth": depth} for depth in (2, 5)]
UNUSUAL = [
    *(
        (sweeps.lightgbm_rounds, lightgbm(**params), ROUNDS)
        for params in (
            {"class_weight": "balanced"},
            {"class_weight": {0: 1, 1: 9}},
            {"boosting_type": "dart"},
            {"boosting_type": "rf"},
            {"linear_tree": True},
            {"zero_as_missing": True},
            {"reg_alpha": 2, "max_depth": 2, "min_split_gain": 0.5, "max_bin": 7},
        )
    ),
    (sweeps.lightgbm_rounds, lightgbm(), ROUNDS[::-1]),
    (sweeps.lightgbm_rounds, lightgbm(n_estimators=9), DEPTHS),
    (sweeps.lightgbm_rounds, Doubled(verbosity=-1, n_jobs=1), ROUNDS),
    *(
        (sweeps.xgboost_rounds, XGBClassifier(n_jobs=1, **params), ROUNDS)
        for params in (
            {"tree_method": "exact"},
            {"tree_method": "approx"},
            {"booster": "gblinear"},
            {"missing": 0},
            {"scale_pos_weight": 5, "gamma": 1, "grow_policy": "lossguide", "max_leaves": 4},
        )
    ),
    (sweeps.ridge_path, Ridge(fit_intercept=False), ALPHAS),
    (sweeps.ridge_path, Ridge(positive=True), ALPHAS),
    (sweeps.one_kernel, SVC(), COSTS),
    (sweeps.one_kernel, SVC(kernel="poly", gamma=0.1), COSTS),
    (sweeps.epochs, MLPClassifier(8, solver="lbfgs", random_state=0), EPOCHS),
    (sweeps.epochs, MLPClassifier(8, early_stopping=True, random_state=0), EPOCHS),
    (sweeps.smoothing, ComplementNB(norm=True), ALPHAS),
    (sweeps.smoothing, MultinomialNB(fit_prior=False), ALPHAS),
    (sweeps.smoothing, BernoulliNB(), [{"binarize": 0.5}, {"binarize": 1.5}]),
    (sweeps.neighbors, KNeighborsClassifier(), [{"weights": None}, {"weights": np.exp}]),
    (sweeps.neighbors, KNeighborsClassifier(), [{"p": 1}, {"p": 2}]),
    (sweeps.pruning, DecisionTreeClassifier(max_leaf_nodes=5, random_state=0), DEPTHS),
    (sweeps.pruning, DecisionTreeClassifier(ccp_alpha=0.02, random_state=0), DEPTHS),
    (sweeps.warm_path, RandomForestClassifier(5, random_state=0), DEPTHS),
    (sweeps.warm_path, KNeighborsClassifier(), [{"n_neighbors": 1}, {"n_neighbors": 9}]),
    (
        sweeps.warm_path,
        GradientBoostingClassifier(n_iter_no_change=1, learning_rate=0.9, random_state=0),
        ROUNDS,
    ),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("sweep, model, grid", UNUSUAL, ids=[type(e[1]).__name__ for e in UNUSUAL])
def test_a_sweep_honours_a_setting_or_refits(sweep, model, grid):
    data = suited(problem(2, is_tied=True), model)
    assert max(gap.max() for gap in gaps(sweep, model, grid, data)) < 1e-5


@pytest.mark.parametrize("family", FAMILIES)
def test_no_built_in_search_falls_back_to_refitting(run, monkeypatch, family):
    covers, refit, refitted = sweeps.Honours.covers, sweeps.refit, []
    monkeypatch.setattr(sweeps.Honours, "covers", lambda *a: covers(*a) or refitted.append(a))
    for home in (sweeps, sweeps.data, sweeps.boosting):
        monkeypatch.setattr(home, "refit", lambda *a: refitted.append(a) or refit(*a))
    table = noise_table(60, 3).assign(part=["train", "train", "test"] * 20)
    options = {"split_column": "part", "inner_folds": 2, "trials": 3, "workers": 0}
    assert run(table, target="y", families=family, **options).ranked == [family]
    assert not refitted


@pytest.mark.parametrize(
    "cells, exact",
    [
        (CellNeighborsClassifier, KNeighborsClassifier),
        (CellNeighborsRegressor, KNeighborsRegressor),
    ],
)
def test_neighbors_in_cells_vote_as_scikit_learns_do(cells, exact, no_refits):
    data = suited(problem(3, is_tied=False), exact())
    model = cells(cell_rows=40, overlap=3, random_state=0)
    assert np.max(list(gaps(sweeps.neighbors, model, NEIGHBORS, data))) < 1e-6
    for setting in NEIGHBORS:  # with every row in every cell
        ours, theirs = data.fit(cells(cell_rows=40, **setting)), data.fit(exact(**setting))
        assert np.allclose(outputs(ours, data.scored[0]), outputs(theirs, data.scored[0]))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize(
    "rows, flags, count", [(1, 4, 1), (20, 4, 20), (397, 4, 1), (2003, 4, 90), (16_001, 40, 9)]
)
def test_nearest_rows_are_scikit_learns(metric, rows, flags, count):
    random = np.random.default_rng(rows)
    X = np.hstack([random.normal(size=(rows + 300, 3)), random.random((rows + 300, flags)) < 0.3])
    X[-1, -1] = 0.5  # so this column is binary only in training
    train, scored = X[:rows], X[rows:]
    distances, found = nearest_rows(train, scored, count, metric)
    expected = NearestNeighbors(metric=metric).fit(train).kneighbors(scored, count)
    assert np.allclose(distances, expected[0]) and np.array_equal(found, expected[1])


@pytest.mark.parametrize("sweep", [sweeps.neighbors, sweeps.neighbors_by_products])
@pytest.mark.parametrize(
    "model",
    [
        *(KNeighborsClassifier(), KNeighborsClassifier(algorithm="brute", p=1)),
        *(KNeighborsRegressor(algorithm="brute"), KNeighborsRegressor(algorithm="brute", p=3)),
    ],
)
def test_neighbors_are_exact_without_ties_and_close_with_them(sweep, model, no_refits):
    def found(is_tied):
        return list(gaps(sweep, model, NEIGHBORS, suited(problem(3, is_tied), model)))

    new, trained_on = np.split(np.array(found(False)), [100], axis=1)
    assert new.max() < 1e-9
    # By products, a row's distance to itself is the root of a rounding error on some processors.
    assert trained_on.max() < (1e-9 if sweep is sweeps.neighbors else 1e-6)
    *smaller, largest = found(True)
    assert largest.max() < 1e-9 if sweep is sweeps.neighbors else largest.mean() < 0.1
    # Tied rows are interchangeable, and a plain fit picks others.
    assert np.mean(smaller) < (0.3 if is_regressor(model) else 0.12)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        *(DecisionTreeClassifier(), RandomForestClassifier(10, random_state=0)),
        *(DecisionTreeRegressor(), RandomForestRegressor(10, random_state=0)),
    ],
)
def test_pruning_is_exact_where_no_random_draw_matters(model, is_weighted, no_refits):
    grid = [{"max_depth": d, "min_samples_split": s} for d in (1, 3, None) for s in (60, 10)]
    for is_tied in (False, True):
        full = problem(3, is_tied)
        data = sweeps.SweepData(full.X[:, :1], full.y, [full.scored[0][:, :1]])
        data = suited(data, model, is_weighted)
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
    cached = Evaluator(experiment.context).preprocessor.features(
        recipe, fold.train, [fold.score], True
    )
    plain = catalog.registry.build(pipeline_call(recipe, dataset.schema))[:-1]
    trained = plain.fit_transform(dataset.table.iloc[fold.train.index], dataset.y[fold.train.index])
    assert abs(cached.train - trained).max() < 1e-12
    assert (
        abs(cached.scored[0] - plain.transform(dataset.table.iloc[fold.score.index])).max() < 1e-12
    )


@pytest.mark.filterwarnings("ignore")
def test_one_hot_bins_are_scikit_learns():
    table = noise_table(200, 3).assign(constant=1)
    ours = OneHotBins(4).fit(table[:50])
    theirs = KBinsDiscretizer(4, strategy="uniform", encode="onehot-dense").fit(table[:50])
    assert np.array_equal(ours.transform(table), theirs.transform(table))
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())


@pytest.mark.parametrize("add_indicator", [False, True])
@pytest.mark.parametrize("strategy", ["median", "mean", "most_frequent", "constant"])
@pytest.mark.parametrize("has_gaps", [False, True])
def test_filling_only_where_needed_gives_the_imputers_output(strategy, add_indicator, has_gaps):
    cells, train, scored = noise_table(60, 5).to_numpy(float), np.arange(40), np.arange(40, 60)
    if has_gaps:  # in training, in the scored rows alone, and in all of training
        cells[[3, 50], 1] = cells[45, 2] = cells[:42, 4] = np.nan
    imputer = SimpleImputer(
        strategy=strategy, add_indicator=add_indicator, keep_empty_features=True
    )
    filled = sweeps.fill_where_needed(clone(imputer), cells, train, lambda _, make: make())
    imputer.fit(cells[train])
    for rows in (train, scored):
        np.testing.assert_allclose(filled(rows), imputer.transform(cells[rows]), atol=1e-15)


@pytest.mark.parametrize("options", [{"keep_empty_features": False}, {"missing_values": 0}])
def test_an_imputer_that_may_change_other_columns_is_fitted_plainly(options):
    imputer = SimpleImputer(**{"keep_empty_features": True} | options)
    assert sweeps.fill_where_needed(imputer, np.eye(3), np.arange(2), None) is None


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(cache, "CACHE_BYTES", 25_000)
    kept, made = cache.Cache(), []
    for key in "abcab":
        kept.get(key, lambda key=key: made.append(key) or np.zeros(1000))
    assert made == list("abcab")
    assert kept.get("b", lambda: None) is not None
