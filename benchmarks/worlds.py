"""Made-up populations, and real cross-validated fits on samples of them.

A family's true score is its mean on fresh rows, over models trained on independent samples.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import sklearn
from lightgbm import LGBMClassifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    GroupKFold,
    PredefinedSplit,
    RepeatedStratifiedKFold,
    TimeSeriesSplit,
)
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)
from sklearn.utils.validation import has_fit_parameter

from harness.data.related.ruler import Ruler
from harness.data.related.stretches import stretches
from harness.data.splits.assign import shuffled_folds
from harness.tasks.classification.objective import ClassObjective
from harness.tasks.classification.target import Classes
from harness.tasks.metrics import METRICS
from harness.tasks.regression.objective import QuantityObjective
from harness.tasks.regression.target import Quantity
from harness.tasks.truth import Truth

COLUMNS = 5
FRESH_ROWS = 1500


class TunedTree:
    """Its depth is chosen on a quarter of the training rows, so it changes from fold to fold."""

    def fit(self, X, y):
        cut = len(y) // 4
        trees = [DecisionTreeClassifier(max_depth=depth, random_state=0) for depth in (1, 4)]
        merit = [np.mean(t.fit(X[cut:], y[cut:]).predict(X[:cut]) == y[:cut]) for t in trees]
        return trees[np.argmax(merit)].fit(X, y)


boosting = partial(LGBMClassifier, n_jobs=1, verbose=-1, max_bin=31, min_child_samples=5)
STABLE = {
    "logistic": partial(LogisticRegression, solver="newton-cholesky"),
    "lda": LinearDiscriminantAnalysis,
    "gaussian_nb": GaussianNB,
    "bernoulli_nb": BernoulliNB,
    "knn_15": partial(KNeighborsClassifier, 15),
}
UNSTABLE = {
    "knn_1": partial(KNeighborsClassifier, 1),
    "tree": partial(DecisionTreeClassifier, min_samples_leaf=3, max_depth=10, random_state=0),
    "random_tree": partial(ExtraTreeClassifier, max_depth=5),
    "tuned_tree": TunedTree,
    "boosting": partial(boosting, n_estimators=12, learning_rate=0.25, num_leaves=6),
}
REGRESSORS = {
    "ridge": Ridge,
    "shrunk_ridge": partial(Ridge, alpha=30),
    "knn_10": partial(KNeighborsRegressor, 10, algorithm="brute"),
    "tree": partial(DecisionTreeRegressor, max_depth=4, min_samples_leaf=5, random_state=0),
    "random_tree": partial(ExtraTreeRegressor, max_depth=6, min_samples_leaf=3),
}
ERRORS = {  # each with a variance of 1
    "normal": lambda random, rows: random.normal(size=rows),
    "heavy": lambda random, rows: random.standard_t(3, rows) / 3**0.5,
    "skewed": lambda random, rows: random.lognormal(size=rows) / 2.161,
}


@dataclass(frozen=True)
class World:
    rows: int
    runs: int
    signal: float = 1.0
    split: str = "folds"
    shares: tuple = (0.6, 0.4)
    twins: str = ""  # one learner, on blocks of columns that are equally informative
    twin_count: int = 11
    group_rows: int = 10
    shares_label: bool = True

    metrics = ("auc", "accuracy", "f1", "log_loss")
    families = STABLE | UNSTABLE
    baseline = DummyClassifier

    def objective(self, metric):
        classes = list(range(len(self.shares)))
        target = Classes("y", "int", {}, classes, 1 if len(classes) == 2 else None)
        return ClassObjective(METRICS[metric], target)

    def outputs(self, model, X):
        return model.predict_proba(X)

    def sample(self, rows, random):
        blocks = self.twin_count if self.twins else 1
        y = random.choice(len(self.shares), rows, p=self.shares)
        X = random.normal(size=(rows, blocks, COLUMNS))
        units = np.arange(rows)
        if self.split in ("groups", "time", "stretches"):  # runs of rows share a random effect
            units //= self.group_rows
            X = 0.6 * X + 0.8 * X[units * self.group_rows]
            y = y[units] if self.shares_label else y
        angles = 2 * np.pi * y[:, None] / len(self.shares)
        X[..., 0] += 0.5 * self.signal * np.cos(angles)
        X[..., 1] += 0.5 * self.signal * np.cos(angles + 1)
        X[..., 2] *= 1 + 0.25 * self.signal * (y[:, None] % 2)
        return X, Truth(y, columns=pd.DataFrame({"column": X[:, 0, -1]})), units

    def splits(self, y, units, seed):
        if self.split == "groups":
            return list(GroupKFold(5).split(y, y, units))
        if self.split == "time":
            return list(TimeSeriesSplit(5).split(y))
        repeats = 3 if self.split == "repeats" else 1
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=seed)
        return list(folds.split(y, y))[: 1 if self.split == "hold-out" else None]

    def learners(self):
        """By name: how to make it, and its block of columns."""
        known = self.families
        if self.twins:
            found = {f"{self.twins}_{n}": (known[self.twins], n) for n in range(self.twin_count)}
        else:
            found = {name: (make, 0) for name, make in known.items()}
        return found | {"baseline": (self.baseline, 0)}

    def is_usable(self, y, splits):
        classes = len(self.shares)
        return all(
            np.unique(y[train]).size == classes and np.unique(y[test]).size > 1
            for train, test in splits
        )


@dataclass(frozen=True)
class SiblingWorld(World):
    """Twins read the same informative columns, so they differ by the luck of training alone."""

    def sample(self, rows, random):
        X, truth, units = super().sample(rows, random)
        X[:, :, :2] = X[:, :1, :2]
        X[:, :, 2] = random.normal(size=X.shape[:2])
        return X, truth, units


@dataclass(frozen=True)
class FileWorld(World):
    """Unnamed subjects one after another, which the product splits in stretches of the file."""

    split: str = "stretches"
    is_sorted: bool = False  # by class

    def sample(self, rows, random):
        X, truth, _ = super().sample(rows, random)
        order = np.argsort(truth.y, kind="stable") if self.is_sorted else np.arange(rows)
        X, truth = X[order], truth[order]
        table = pd.DataFrame(X[:, 0]).add_prefix("x")
        ruler = Ruler(table, {"numeric": list(table), "categorical": [], "text": []})
        return X, truth, stretches(ruler, truth.y, 5, np.arange(rows))

    def splits(self, y, units, seed):
        folds = shuffled_folds(self.objective("auc").target, y, units, 5, seed)
        return list(PredefinedSplit(folds).split())

    def is_usable(self, y, splits):
        return len(splits) == 5 and super().is_usable(y, splits)


@dataclass(frozen=True)
class QuantityWorld(World):
    errors: str = "normal"
    unevenness: float = 0  # the standard deviation of the weights' logarithms

    metrics = ("rmse", "mae", "r2")
    families = REGRESSORS
    baseline = DummyRegressor

    def objective(self, metric):
        return QuantityObjective(METRICS[metric], Quantity("y"))

    def outputs(self, model, X):
        return model.predict(X)[:, None]

    def sample(self, rows, random):
        blocks = self.twin_count if self.twins else 1
        X = random.normal(size=(rows, blocks, COLUMNS))
        effects = X[..., 0] + 0.5 * X[..., 1] + np.abs(X[..., 2])
        y = self.signal * effects.sum(axis=1) / blocks**0.5 + ERRORS[self.errors](random, rows)
        weights = random.lognormal(0, self.unevenness, rows) if self.unevenness else None
        return X, Truth(y, weights), np.arange(rows)

    def splits(self, y, units, seed):
        return super().splits(Quantity("y").strata(y), units, seed)

    def is_usable(self, y, splits):
        return True


def fitted_run(world, seed, number):
    """Each fold's truth, units and outputs; and those of one fold's models on fresh rows."""
    random = np.random.default_rng([seed, number, *repr(world).encode()])
    np.random.seed(random.integers(2**31))  # for the random trees
    while True:
        X, truth, units = world.sample(world.rows, random)
        splits = world.splits(truth.y, units, int(random.integers(2**31)))
        if world.is_usable(truth.y, splits):
            break
    fresh_X, fresh_truth, _ = world.sample(FRESH_ROWS, random)
    learners, folds = world.learners().values(), []
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for position, (train, test) in enumerate(splits):
            models = [(_fitted(make(), X[train, n], truth[train]), n) for make, n in learners]
            folds.append((truth[test], units[test], _predicted(world, models, X[test])))
            if position == number % len(splits):
                fresh = position, fresh_truth, _predicted(world, models, fresh_X)
    return folds, fresh


def _fitted(model, X, truth):
    if truth.weights is None or not has_fit_parameter(model, "sample_weight"):
        return model.fit(X, truth.y)
    return model.fit(X, truth.y, sample_weight=truth.weights / truth.weights.mean())


def _predicted(world, models, X):
    return np.array([world.outputs(model, X[:, block]) for model, block in models], np.float32)
