"""The only way from a call tree to running code."""

from collections.abc import Iterable
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from harness.base.calls import Constructor, Node, arguments, imported, path_of
from harness.errors import RunError
from harness.portable import columns, frames
from harness.portable.weights import WeightedPipeline
from harness.tasks import fitting

# What holds a recipe's parts together.
STRUCTURE = (
    *(ColumnTransformer, FunctionTransformer, Pipeline, WeightedPipeline, make_pipeline),
    *(frames.Categories, frames.Framed, frames.as_array, frames.with_frames),
    *fitting.STRUCTURE,
    *columns.CONVERTERS,
)
# What stored recipes name, and no declaration does.
STORED = ("sklearn.decomposition.PCA", "sklearn.decomposition.TruncatedSVD")


class Registry:
    """The classes and functions that declarations use. A recipe can name nothing else."""

    def __init__(self, allowed: Iterable[Constructor | str]) -> None:
        """One that is given by its path is imported only when a recipe uses it."""
        everything = [*STRUCTURE, *STORED, *allowed]
        self.by_path = {path_of(each): each for each in everything if not isinstance(each, str)}
        self._deferred = {each for each in everything if isinstance(each, str)}

    def __getitem__(self, path: str) -> Constructor:
        if path in self.by_path:
            return self.by_path[path]
        if path not in self._deferred:
            raise RunError(
                f"The recipe names {path!r}, which no installed declaration uses. If you trust "
                "the declarations that it was made with, give their folder with --search-spaces."
            )
        try:
            return self.by_path.setdefault(path, imported(path))
        except Exception as error:  # a broken install raises whatever its code happens to
            raise RunError(f"{path} does not load: {type(error).__name__}: {error}") from error

    def build(self, node: Node) -> Any:
        """The object that a JSON node describes."""
        if isinstance(node, list):
            return [self.build(each) for each in node]
        if not isinstance(node, dict):
            return node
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
