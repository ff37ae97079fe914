"""Every depth and smallest split from one fully grown tree or forest."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator

from harness.base.arrays import Ints, Matrix
from harness.sweeps.data import Answers, Grid, Honours, SweepData


@Honours(
    (
        *("sklearn.DecisionTreeClassifier", "sklearn.DecisionTreeRegressor"),
        *("sklearn.RandomForestClassifier", "sklearn.RandomForestRegressor"),
        *("sklearn.ExtraTreesClassifier", "sklearn.ExtraTreesRegressor"),
    ),
    swept=("max_depth", "min_samples_split"),
    free=(
        *("bootstrap", "class_weight", "criterion", "max_features", "max_samples", "n_estimators"),
        *("min_impurity_decrease", "min_samples_leaf", "min_weight_fraction_leaf", "splitter"),
        *("n_jobs", "random_state", "verbose"),
    ),
)
def pruning(model: BaseEstimator, grid: Grid, data: SweepData) -> Answers:
    """`max_depth` and `min_samples_split`, by stopping each row where growth would have.

    A plain fit draws its random numbers in another order, so it agrees in distribution only.
    """
    limits = [_limits(model, setting, data.y.size) for setting in grid]
    deepest = max(depth for depth, _ in limits)
    model.set_params(
        max_depth=None if deepest == np.inf else deepest,
        min_samples_split=min(split for _, split in limits),
    )
    data.fit(model)
    nodes = _Nodes([tree.tree_ for tree in getattr(model, "estimators_", [model])])
    leaves = [nodes.leaves(X) for X in data.scored]
    for depth, split in limits:
        values = nodes.values[nodes.stops(depth, split)]
        yield [values[each].mean(axis=0) for each in leaves]


def _limits(model: BaseEstimator, setting: dict[str, Any], rows: int) -> tuple[float, int]:
    depth = setting.get("max_depth", model.max_depth)
    split = setting.get("min_samples_split", model.min_samples_split)
    return depth or np.inf, split if isinstance(split, int) else max(2, int(np.ceil(split * rows)))


class _Nodes:
    """The nodes of several trees, numbered through."""

    def __init__(self, trees: list[Any]) -> None:
        self.trees = trees
        self.starts = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        self.values = np.concatenate([tree.value[:, 0] for tree in trees])
        sizes = np.concatenate([tree.n_node_samples for tree in trees])
        self.parents = np.arange(sizes.size)
        for start, tree in zip(self.starts, trees, strict=True):
            inner = np.flatnonzero(tree.children_left >= 0)
            for children in (tree.children_left, tree.children_right):
                self.parents[start + children[inner]] = start + inner
        self.parent_sizes = sizes[self.parents]
        self.depths = np.concatenate([tree.compute_node_depths() - 1 for tree in trees])

    def leaves(self, X: Matrix) -> Ints:
        X = X.astype(np.float32) if issparse(X) else np.asarray(X, dtype=np.float32)
        return np.asarray([tree.apply(X) for tree in self.trees] + self.starts[:, None])

    def stops(self, depth: float, split: int) -> Ints:
        """For each node, the ancestor that would have been a leaf instead, or itself."""
        is_cut = (self.depths > depth) | (self.parent_sizes < split)
        stops = np.where(is_cut, self.parents, np.arange(self.parents.size))
        while not np.array_equal(further := stops[stops], stops):
            stops = further
        return stops
