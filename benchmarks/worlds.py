"""Made-up populations, and real cross-validated fits on samples of them.

A family's true score is its mean on fresh rows, over models trained on independent samples.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import sklearn
from lightgbm import LGBMClassifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, RepeatedStratifiedKFold, TimeSeriesSplit
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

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

    def sample(self, rows, random):
        blocks = self.twin_count if self.twins else 1
        y = random.choice(len(self.shares), rows, p=self.shares)
        X = random.normal(size=(rows, blocks, COLUMNS))
        units = np.arange(rows)
        if self.split in ("groups", "time"):  # runs of rows share a random effect
            units //= self.group_rows
            X = 0.6 * X + 0.8 * X[units * self.group_rows]
            y = y[units] if self.shares_label else y
        angles = 2 * np.pi * y[:, None] / len(self.shares)
        X[..., 0] += 0.5 * self.signal * np.cos(angles)
        X[..., 1] += 0.5 * self.signal * np.cos(angles + 1)
        X[..., 2] *= 1 + 0.25 * self.signal * (y[:, None] % 2)
        return X, y, units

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
        known = STABLE | UNSTABLE
        if self.twins:
            found = {f"{self.twins}_{n}": (known[self.twins], n) for n in range(self.twin_count)}
        else:
            found = {name: (make, 0) for name, make in known.items()}
        return found | {"baseline": (DummyClassifier, 0)}

    def is_usable(self, y, splits):
        classes = len(self.shares)
        return all(
            np.unique(y[train]).size == classes and np.unique(y[test]).size > 1
            for train, test in splits
        )


def fitted_run(world, seed, number):
    """Each fold's labels, units and probabilities; and those of one fold's models on fresh rows."""
    random = np.random.default_rng([seed, number, *repr(world).encode()])
    np.random.seed(random.integers(2**31))  # for the random trees
    while True:
        X, y, units = world.sample(world.rows, random)
        splits = world.splits(y, units, int(random.integers(2**31)))
        if world.is_usable(y, splits):
            break
    fresh_X, fresh_y, _ = world.sample(FRESH_ROWS, random)
    learners, folds = world.learners().values(), []
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for position, (train, test) in enumerate(splits):
            models = [(make().fit(X[train, block], y[train]), block) for make, block in learners]
            folds.append((y[test], units[test], _predicted(models, X[test])))
            if position == number % len(splits):
                fresh = position, fresh_y, _predicted(models, fresh_X)
    return folds, fresh


def _predicted(models, X):
    return np.array([model.predict_proba(X[:, block]) for model, block in models], np.float32)
