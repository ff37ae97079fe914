"""The final recipe of a family that is one tree, as conditions on the table's columns."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from harness.base.arrays import Floats, Mask
from harness.data.dataset import Dataset
from harness.present.report.blocks import Branch
from harness.present.report.classification.maps import class_colors
from harness.present.report.classification.sentences import percent
from harness.present.report.conditions import conditions
from harness.present.report.wording import counted, quote, short
from harness.recipe.recipe import Recipe
from harness.store.stored import StoredRun

TITLE = "The top of the tuned tree"
TOP, DEEPEST = 3, 5


def tuned_tree(run: StoredRun) -> tuple[str, Branch] | None:
    """The best-ranked family that declares itself one tree, and that tree's upper levels."""
    families = run.origin.catalog.families
    name = next((n for n in run.ranked if n in families and families[n].is_one_tree), None)
    if name is None:
        return None
    fitted = run.origin.fit(Recipe.loads(run.row(name)["recipe"]))
    pipeline = getattr(fitted, "estimator_", fitted)
    model = pipeline[-1]
    while hasattr(model, "estimator_"):
        model = model.estimator_
    if not isinstance(model, DecisionTreeClassifier):
        return None
    dataset = run.origin.dataset
    trained = np.zeros(dataset.y.size, dtype=bool)
    trained[run.origin.delivered_rows()] = True
    words = "all rows" if trained.all() else "all training rows"
    return name, _Walk(dataset, pipeline, model).branch(0, words, trained, DEEPEST)


def top_of(branch: Branch, depth: int = TOP) -> Branch:
    children = [top_of(child, depth - 1) for child in branch.children] if depth else []
    return replace(branch, children=children)


class _Walk:
    """Sends the table's own rows down the tree, whose own counts may be of resampled ones."""

    def __init__(self, dataset: Dataset, pipeline: Pipeline, model: DecisionTreeClassifier) -> None:
        self.dataset, self.tree, self.colors = dataset, model.tree_, class_colors(dataset)
        self.features = pipeline[:-1].transform(dataset.table)
        try:
            self.names = list(pipeline[1:-1].get_feature_names_out())
        except AttributeError:  # a step that does not name its output
            self.names = [f"feature {number}" for number in range(model.n_features_in_)]

    def branch(self, node: int, condition: str, reached: Mask, depth: int) -> Branch:
        counts = np.bincount(self.dataset.y[reached])
        label, share = int(counts.argmax()), float(counts.max() / counts.sum())
        name = quote(short(self.dataset.schema.target.names[label], 20))
        outcome = f"{counted(int(counts.sum()), 'row')}, {percent(share)} {name}"
        children = self._children(node, reached, depth) if depth else []
        return Branch(condition, outcome, self.colors[label], share, children)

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
