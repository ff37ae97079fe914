"""The final recipe of a family that is one tree, as conditions on the table's columns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.tree import BaseDecisionTree

from harness.base.arrays import Floats, Mask
from harness.data.dataset import Dataset
from harness.present.report.blocks import Branch
from harness.present.report.conditions import conditions
from harness.present.report.wording import counted
from harness.recipe.recipe import Recipe
from harness.store.stored import StoredRun

TITLE = "The top of the tuned tree"
TOP, DEEPEST = 3, 5
WRAPPED = ("estimator_", "regressor_")


class NodeSummary(NamedTuple):
    words: str
    color: str
    strength: float


@dataclass(frozen=True)
class Outcomes(ABC):
    """What a task says of the rows that reach a node."""

    dataset: Dataset

    meaning: ClassVar[str]

    @abstractmethod
    def of(self, reached: Mask) -> NodeSummary: ...


def tuned_tree(run: StoredRun, outcomes: type[Outcomes]) -> tuple[str, Branch] | None:
    """The best-ranked family that declares itself one tree, and that tree's upper levels."""
    families = run.origin.catalog.families
    name = next((n for n in run.ranked if n in families and families[n].is_one_tree), None)
    if name is None:
        return None
    pipeline = run.origin.fit(Recipe.loads(run.row(name)["recipe"]))
    model = pipeline[-1]
    while inner := next((n for n in WRAPPED if hasattr(model, n)), None):
        model = getattr(model, inner)
    if not isinstance(model, BaseDecisionTree):
        return None
    dataset = run.origin.dataset
    trained = np.zeros(dataset.y.size, dtype=bool)
    trained[run.origin.delivered_rows()] = True
    words = "all rows" if trained.all() else "all training rows"
    return name, _Walk(outcomes(dataset), pipeline, model).branch(0, words, trained, DEEPEST)


def top_of(branch: Branch, depth: int = TOP) -> Branch:
    children = [top_of(child, depth - 1) for child in branch.children] if depth else []
    return replace(branch, children=children)


class _Walk:
    """Sends the table's own rows down the tree, whose own counts may be of resampled ones."""

    def __init__(self, outcomes: Outcomes, pipeline: Pipeline, model: BaseDecisionTree) -> None:
        self.outcomes, self.dataset, self.tree = outcomes, outcomes.dataset, model.tree_
        self.features = pipeline[:-1].transform(self.dataset.table)
        try:
            self.names = list(pipeline[1:-1].get_feature_names_out())
        except AttributeError:  # a step that does not name its output
            self.names = [f"feature {number}" for number in range(model.n_features_in_)]

    def branch(self, node: int, condition: str, reached: Mask, depth: int) -> Branch:
        words, color, strength = self.outcomes.of(reached)
        outcome = f"{counted(int(reached.sum()), 'row')}, {words}"
        children = self._children(node, reached, depth) if depth else []
        return Branch(condition, outcome, color, strength, children)

    def _children(self, node: int, reached: Mask, depth: int) -> list[Branch]:
        tree = self.tree
        left, right = tree.children_left[node], tree.children_right[node]
        if left == right:
            return []
        feature, cut = tree.feature[node], tree.threshold[node]
        values = self._values(feature)
        goes_left = np.where(np.isnan(values), bool(tree.missing_go_to_left[node]), values <= cut)
        sides = reached & goes_left, reached & ~goes_left
        if not sides[1].any() or not sides[0].any():  # only made-up rows went the other way
            return self._children(left if sides[0].any() else right, reached, depth)
        words = conditions(self.dataset, self.names[feature], values, cut, reached, goes_left)
        both = zip((left, right), words, sides, strict=True)
        return [self.branch(*each, depth - 1) for each in both]

    def _values(self, feature: int) -> Floats:
        if sparse.issparse(self.features):
            column = self.features[:, [feature]].toarray().ravel()
        else:
            column = np.asarray(self.features)[:, feature]
        return np.asarray(column.astype(np.float32), dtype=float)  # as a tree compares them
