"""The only way from a call tree to running code."""

from collections.abc import Iterable, Sequence
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from harness.base.calls import Constructor, Node, arguments, path_of
from harness.errors import RunError
from harness.portable import columns
from harness.tasks.classification import estimators

# What holds a recipe's parts together.
STRUCTURE = (
    *(ColumnTransformer, FunctionTransformer, Pipeline, make_pipeline),
    *estimators.STRUCTURE,
    *columns.CONVERTERS,
)


class Registry:
    """The classes and functions that declarations use. A recipe can name nothing else."""

    def __init__(self, allowed: Iterable[Constructor]) -> None:
        self.by_path = {path_of(each): each for each in (*STRUCTURE, *allowed)}

    def __getitem__(self, path: str) -> Constructor:
        if path not in self.by_path:
            raise RunError(
                f"The recipe names {path!r}, which no installed declaration uses. If you trust "
                "the declarations that it was made with, give their folder with --search-spaces."
            )
        return self.by_path[path]

    def build(self, node: Node) -> Any:
        """The object that a JSON node describes."""
        if node is None or isinstance(node, bool | int | float | str):
            return node
        if isinstance(node, Sequence):
            return [self.build(each) for each in node]
        if "call" in node:
            args, params = arguments(node)
            built = {name: self.build(value) for name, value in params.items()}
            return self[node["call"]](*self.build(args), **built)
        if "ref" in node:
            return self[node["ref"]]
        if "tuple" in node:
            return tuple(self.build(node["tuple"]))
        if "dict" in node:
            return dict(self.build(node["dict"]))
        return self.build(node["value"])
